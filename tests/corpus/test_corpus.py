import csv
import io
import pickle
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import wavfile

from pynoise.audio import AudioFile
from pynoise.corpus import Utterance, read_corpus, read_transcripts, scan_inputs, write_table
from pynoise.errors import CorpusError

TSV = "id\taudio\ttext\tnoise\na\tmy clips/é.wav\tzwölf one\tcafé\nb\tb.wav\ttwo\tcar\n"
JSONL = (
    '{"id": "a", "audio": "my clips/é.wav", "text": "zwölf one", "noise": "café"}\n'
    '{"ID": "b", "audio": "b.wav", "text": ["two"], "noise": "car", "speaker": null}\n'
)


def make(root, *audio, **texts):
    for name in audio:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        wavfile.write(root / name, 8000, np.zeros(16000, np.int16))
    for name, text in texts.items():
        (root / name.replace("_", ".")).write_text(text, encoding="utf-8")


def refusal(read, *sources):
    with pytest.raises(CorpusError) as raised:
        read(*sources)
    return str(raised.value)


def ids(utterances):
    return [utterance.id for utterance in utterances]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((TSV, encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *((TSV.replace("\t", delimiter), "utf-8") for delimiter in (",", ";", ", ", "|")),
        *((TSV.replace("\n", end), "utf-8") for end in ("\r\n", "\r", "\n\n\t\t\t\n", "\t\t\n")),
        *((title + TSV, "utf-8") for title in ("Audio\n\n", "Digits, take 2\t\t\t\n", "sep=\t\n")),
        (TSV.replace("/", "\\"), "utf-8"),
        (TSV.replace("é", "e\u0301").replace("zwölf one", "ZWO\u0308LF, One."), "utf-8"),
        (TSV.replace("\nb", "\n# a note\nid\taudio\ttext\tnoise\nb"), "utf-8"),
        ('Text , NOISE,Audio,ID\n"zwölf,\none",café,"my clips/é.wav",a\ntwo,car,./b.wav,b', "utf-8"),
        (JSONL, "utf-8"),
        (JSONL.replace("\n", "\r\n\r\n"), "utf-16"),
    ],
)
def test_a_manifest_as_people_save_it_equals_a_clean_one(tmp_path, text, encoding):
    make(tmp_path, "my clips/é.wav", "b.wav")
    (tmp_path / "m.csv").write_bytes(text.encode(encoding))
    expected = [
        Utterance("a", str(tmp_path / "my clips/é.wav"), "zwölf one", columns={"noise": "café"}),
        Utterance("b", str(tmp_path / "b.wav"), "two", columns={"noise": "car"}),
    ]
    assert read_corpus(tmp_path / "m.csv") == list(scan_inputs(tmp_path / "m.csv")) == expected
    assert pickle.loads(pickle.dumps(expected)) == expected


def test_spans_of_one_file_get_their_own_ids(tmp_path):
    make(tmp_path, "a.wav", m_csv="audio;text;start;end;speaker\na.wav;one;0;1,250;Al\na.wav;two;1,250;;\n")
    assert [(u.id, u.start, u.end, u.speaker) for u in read_corpus(tmp_path / "m.csv")] == [
        ("a@0-1.25", 0, 1.25, "Al"),
        ("a@1.25-", 1.25, None, None),
    ]


def test_every_fault_is_listed_at_once(tmp_path):
    rows = {
        "a,a.wav,one": None,
        "a,a.wav,two": "duplicate id 'a'",
        "c,absent.wav,one": "No such file",
        "d,broken.wav,one": "not audio",
        "e,a.wav,": "no transcript",
        "f,,one": "no 'audio'",
        "g,a.wav,one,soon": "not a time",
        'h,a.wav,one,"1,250"': "ambiguous",
        "i,a.wav,one,2,1": "impossible",
        "k,a.wav,one,0,1,2": "6 cells",
        'l,a.wav,"one': "quotation mark",
    }
    make(tmp_path, "a.wav", broken_wav="notes", m_csv="\n".join(["id,audio,text,start,end", *rows]))
    lines = refusal(read_corpus, tmp_path / "m.csv").splitlines()
    assert lines[0] == "10 problems:"
    for number, cause in enumerate(list(rows.values())[1:], 3):
        assert any(f"m.csv:{number}: " in line and cause in line for line in lines), cause


def test_a_common_fault_is_counted_and_hides_no_other(tmp_path):
    make(tmp_path, "a.wav", m_csv="audio,text\n" + "".join(f"{n}.wav,one\n" for n in range(50)) + "a.wav,\n")
    message = refusal(read_corpus, tmp_path / "m.csv")
    assert "no transcript" in message
    assert message.endswith("and 30 more")


def test_empty_transcripts_can_be_allowed(tmp_path):
    make(tmp_path, "a.wav", m_tsv="audio\ttext\na.wav\n")
    assert read_corpus(tmp_path / "m.tsv", allow_empty_text=True)[0].text == ""


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.csv", "file,words\na.wav,one\n", "no column is named 'audio' or 'text'"),
        ("m.csv", "audio,text,Text\n", "two columns"),
        ("m.csv", "audio,text\n", "no utterances"),
        ("m.csv", "", "no utterances"),
        ("m.json", '[{"audio": "a.wav"}]', "JSON Lines"),
        ("m.xlsx", "", "as CSV"),
    ],
)
def test_unusable_manifests_are_refused_by_name(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    message = refusal(read_corpus, tmp_path / name)
    assert name in message
    assert cause in message
    assert name in refusal(scan_inputs, tmp_path / name)


@given(
    st.sampled_from([TSV, JSONL]),
    st.lists(st.tuples(st.integers(0, 150), st.binary(max_size=3) | st.sampled_from([b'"', b"\t", b"\n"]))),
)
def test_a_damaged_manifest_gives_utterances_or_a_refusal(tmp_path_factory, text, damage):
    data = bytearray(text.encode())
    for offset, replacement in damage:
        data[offset : offset + 1] = replacement
    path = tmp_path_factory.getbasetemp() / "damaged.tsv"
    path.write_bytes(data)
    for read in (read_corpus, scan_inputs, read_transcripts):
        try:
            result = read(path)
            assert len(result) == len(list(result))
        except CorpusError as error:
            assert "damaged.tsv" in str(error)


def test_subfolders_name_the_words(tmp_path):
    make(tmp_path, "two/a.wav", "One/b.WAV", "One/a.wav", "One/._a.wav", ".cache/a.wav", "__MACOSX/a.wav")
    (tmp_path / "two/loop").symlink_to(tmp_path)
    assert [(u.id, u.text) for u in read_corpus(tmp_path)] == [
        ("One/a", "one"),
        ("One/b", "one"),
        ("two/a", "two"),
    ]


def test_transcripts_beside_the_audio_outrank_folder_names(tmp_path):
    make(tmp_path / "al", "a.wav", "b.wav", a_txt="One, two.\n", b_lab="three")
    assert read_transcripts(tmp_path) == {"al/a": "one two", "al/b": "three"}
    assert read_corpus(tmp_path / "al/b.wav")[0].text == "three"
    make(tmp_path, "al/c.wav")
    assert "'al/c' has no transcript" in refusal(read_corpus, tmp_path)
    assert len(scan_inputs(tmp_path)) == 3


def test_a_manifests_audio_folder_is_not_taken_for_a_word(tmp_path):
    make(tmp_path, "audio/a.wav", train_tsv="audio\ttext\naudio/a.wav\tone\n")
    assert "train.tsv" in refusal(read_corpus, tmp_path)


def test_files_of_one_name_get_distinct_ids(tmp_path):
    make(tmp_path, "x/a.wav", "x/b.wav", "y/a.wav", "z/a.wav", "z/a.flac")
    files = [tmp_path / name for name in ("x/a.wav", "x/b.wav", "y/a.wav")]
    assert ids(scan_inputs(*files)) == ids(scan_inputs(tmp_path / "x", tmp_path / "y")) == ["x/a", "b", "y/a"]
    assert ids(scan_inputs(tmp_path / "z")) == ["a.flac", "a.wav"]
    assert "duplicate id 'a'" in refusal(scan_inputs, files[0], files[0])


def test_scanning_needs_neither_text_nor_sound_audio(tmp_path):
    make(tmp_path, m_tsv="audio\nsub/absent, too.wav\n")
    inputs = scan_inputs(tmp_path / "m.tsv", tmp_path / "absent.wav")
    assert ids(inputs) == ids(inputs) == ["sub/absent, too", "absent"]


def test_scanning_keeps_little_more_than_the_text(tmp_path):
    make(tmp_path, m_tsv="id\taudio\ttext\n" + "".join(f"u{n}\t{n}.wav\tone two\n" for n in range(30_000)))
    scan_inputs(tmp_path / "m.tsv")  # the imports are not to be measured
    tracemalloc.start()
    count = sum(1 for _ in scan_inputs(tmp_path / "m.tsv"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 30_000
    assert peak < 200 * count


def test_kaldi_paths_may_start_from_the_recipe(tmp_path):
    folder = tmp_path / "data/train"
    folder.mkdir(parents=True)
    make(tmp_path, "my audio/a.wav")
    make(folder, wav_scp="r my audio/a.wav\r\n", segments="u r 0.5 -1\n", text="u\tONE\n", utt2spk="u al\n")
    assert read_corpus(folder) == [
        Utterance("u", str(tmp_path / "my audio/a.wav"), "one", "al", 0.5, columns={"recording": "r"})
    ]


def test_kaldi_commands_are_never_run(tmp_path):
    make(tmp_path, wav_scp=f"u touch {tmp_path}/ran |\n", text="u one\n")
    for read in (read_corpus, scan_inputs):
        assert "wav.scp:1: the entry is a shell command" in refusal(read, tmp_path)
    assert not (tmp_path / "ran").exists()
    assert read_transcripts(tmp_path) == read_transcripts(tmp_path / "text") == {"u": "one"}


def test_real_kaldi_segments_without_times_or_past_the_end(shared, caplog):
    folder = shared / "formats/kaldi-data/audiomate"
    utterances = list(scan_inputs(folder))
    assert [(Path(u.audio).name, u.speaker, u.start, u.end) for u in utterances] == [
        ("wav_1.wav", "speaker-1", 0, None),
        ("wav_2.wav", "speaker-1", 0, None),
        ("wav_3.wav", "speaker-2", 0, 15),
        ("wav_3.wav", "speaker-2", 15, 25),
        ("wav_4.wav", "speaker-3", 0, None),
    ]
    with AudioFile(utterances[2].audio, 0, 15) as audio:
        assert audio.duration == 11.04
    assert read_corpus(folder)[3].text == "who are they"
    assert "starts at 15 s but the audio lasts 11.04 s" in caplog.text


@pytest.mark.parametrize(("name", "count"), [("mini_librispeech", 38), ("mini_librispeech2", 3)])
def test_real_kaldi_folders_of_commands_can_only_be_scored(shared, name, count):
    folder = shared / "formats/kaldi-data/lhotse" / name
    assert len(read_transcripts(folder)) == count
    assert refusal(read_corpus, folder).startswith(f"{count} problems")


def test_written_cells_stay_text():
    file = io.StringIO()
    write_table(file, ["id", "text"], [["=1+1", 'a\t"b"\n'], ["a-1", -1.5e-7], ["@x", None], ["a\rb", "-5"]])
    assert list(csv.reader(io.StringIO(file.getvalue(), newline=""), delimiter="\t")) == [
        ["id", "text"],
        ["'=1+1", 'a\t"b"\n'],
        ["a-1", "-1.5e-07"],
        ["'@x", ""],
        ["a\rb", "-5"],
    ]


@given(st.sets(st.text("a1'\"=+-@#\t\r\n ,;ö", min_size=1).filter(lambda name: name == name.strip())))
def test_written_tables_read_back(tmp_path_factory, names):
    # A cell that holds what look like two rows is taken for them.
    names = {name for name in names if not re.search("(?s)\t.*[\r\n].*\t", name)}
    path = tmp_path_factory.getbasetemp() / "written.tsv"
    transcripts = {name: ["", "=1+1 <b>"][len(name) % 2] for name in sorted(names)}
    with path.open("w", encoding="utf-8", newline="") as file:
        write_table(file, ["id", "text"], transcripts.items())
    assert read_transcripts(path) == transcripts
