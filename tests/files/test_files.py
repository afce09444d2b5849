# ruff: noqa: RUF001
import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import PureWindowsPath
from urllib.parse import unquote

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pynoise.errors import CorpusError
from pynoise.files import atomic_write, safe_filename
from pynoise.files.text import MAX_TEXT_BYTES, read_text, split_words

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text",
    ["", "zwölf", "één", "très", "“one” – don’t…", "a\r\nb\r\n", "a.wav,one\n" * 3000 + "b.wav,zwölf\n"],
    ids=lambda text: text[:12],
)
def test_text_is_read_in_each_encoding(tmp_path, encoding, text):
    (tmp_path / "t").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "t") == text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
@example('{"audio": "clips/a.wav", "text": "锻隶鉴氨锻隶鉴"}\n{"audio": "clips/b.wav", "text": "zwölf"}\n')
def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "utf8.txt"
    path.write_bytes(text.encode())
    assert read_text(path) == text


def test_binary_and_huge_files_are_refused_as_text(tmp_path):
    path = tmp_path / "t"
    path.write_bytes(b"RIFF\0\0\0\0")
    with pytest.raises(CorpusError, match="UTF-8"):
        read_text(path)
    os.truncate(path, MAX_TEXT_BYTES + 1)
    with pytest.raises(CorpusError, match="limited to 256 MiB"):
        read_text(path)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("One, two.", "one two"),
        (" ONE\u00a0two\tthree\r\n", "one two three"),
        ("one,two ; three - four…", "one two three four"),
        ("“One!” (two three) 'four'?", "one two three four"),
        ("ZWO\u0308LF zwölf", "zwölf zwölf"),
        ("don’t", "don't"),
        ("<b> =1+1 don't a/b x-ray 1,000 -5 a(2) [noise]", "<b> =1+1 don't a/b x-ray 1,000 -5 a(2) [noise]"),
        ("one.two...3 2.5. .5, 10:30 !sil four?five—six", "one two 3 2.5 .5 10:30 !sil four five six"),
        ("İki I\u0307KI\u0307 i\u0307ki altı", "iki iki iki altı"),
        ("एक।दो॥ 「开灯」，关灯！一、二。", "एक दो 开灯 关灯 一 二"),
        ("واحد،اثنان؟ ایک۔ አንድ፣ሁለት። ո՞վ։ ένα\u037e ¿uno?", "واحد اثنان ایک አንድ ሁለት ով ένα uno"),
        ("col·legi צ׳יפס", "col·legi צ׳יפס"),
    ],
)
def test_words_are_normalised(text, words):
    assert split_words(text) == tuple(words.split())


@given(st.text() | st.text("a1İÖ\u0307\u0308 ,.!:'()-’、"))
def test_normalising_twice_changes_nothing(text):
    assert split_words(" ".join(split_words(text))) == split_words(text)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_an_interrupted_write_leaves_the_old_file(tmp_path, error):
    path = tmp_path / "model"
    path.write_bytes(b"old")
    with pytest.raises(type(error)), atomic_write(path) as file:
        file.write(b"new")
        raise error
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["absent/model", "."])
def test_an_unwritable_place_fails_on_entry_by_name(tmp_path, name):
    with pytest.raises(OSError) as raised, atomic_write(tmp_path / name):
        pytest.fail("the block was entered")
    assert raised.value.filename == str(tmp_path / name)


@posix_only
def test_permissions_are_ordinary_and_links_survive(tmp_path):
    plain, target, link = tmp_path / "plain", tmp_path / "target", tmp_path / "link"
    plain.touch()
    link.symlink_to(target)
    with atomic_write(link) as file:
        file.write(b"one")
    assert target.stat().st_mode == plain.stat().st_mode
    target.chmod(0o640)
    with atomic_write(link) as file:
        file.write(b"two")
    assert link.is_symlink()
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"two", 0o640)


@posix_only
def test_a_fifo_is_written_in_place(tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(fifo.read_bytes)
        with atomic_write(fifo) as file:
            file.write(b"rows")
        assert received.result() == b"rows"
    assert fifo.is_fifo()


@posix_only
def test_redirected_standard_output_is_appended_to(tmp_path):
    log = tmp_path / "log"
    log.write_bytes(b"old ")
    code = "from pynoise.files import *\nwith atomic_write('/dev/stdout') as file: file.write(b'new')"
    with log.open("ab") as stdout:
        subprocess.run([sys.executable, "-c", code], stdout=stdout, check=True)
    assert log.read_bytes() == b"old new"


@given(
    st.text(min_size=1, max_size=15) | st.sampled_from(["..", "../a", "a\\b", "NUL", "com1.x", "a.", "%41"])
)
def test_file_names_are_harmless_and_reversible(text):
    name = safe_filename(text)
    assert unquote(name) == text
    assert not set(name) & set('/\\<>:"|?*\0\n\t')
    assert name == name.strip(". ")
    assert PureWindowsPath(name).stem.upper() not in ("NUL", "COM1")


def test_ordinary_names_stay_and_long_ones_fit():
    assert safe_filename("zwölf_01-a.b") == "zwölf_01-a.b"
    names = {safe_filename("ö" * 300 + end) for end in "ab"} | {safe_filename("")}
    assert len(names) == 3
    assert all(0 < len(name.encode()) <= 200 for name in names)


@pytest.mark.parametrize(
    ("text", "encoding"), [("zwölf", "mac_roman"), ("два", "cp1251"), ("zwölf", "utf-8"), ("two", "cp1252")]
)
def test_text_taken_for_windows_1252_is_named(tmp_path, caplog, text, encoding):
    (tmp_path / "a.txt").write_text(text, encoding)
    assert (read_text(tmp_path / "a.txt") != text) == ("a.txt: not UTF-8" in caplog.text)
