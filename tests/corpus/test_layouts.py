"""Corpora as they are published."""

import os
from pathlib import Path

import numpy as np
import pytest
import soundfile

from pynoise.corpus import read_corpus, read_transcripts, scan_inputs
from pynoise.errors import AudioError, CorpusError


def make(root, files):
    """A text of None is four seconds of stereo audio at 8 kHz."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            soundfile.write(root / name, np.full((32000, 2), [0.25, 0.5]), 8000, format="WAV")
        else:
            (root / name).write_text(text, encoding="utf-8")
    return root / next(iter(files))


def texts(source):
    return {utterance.id: utterance.text for utterance in read_corpus(source)}


def spans(source):
    return [(utterance.start, utterance.end, utterance.text) for utterance in read_corpus(source)]


@pytest.mark.parametrize("key", ["audio_filepath", "audio"])
def test_a_nemo_offset_and_duration_are_a_span(tmp_path, key):
    rows = f'{{"{key}": "a.wav", "offset": 1.1, "duration": 2.2, "text": "one"}}\n'
    rows += f'{{"{key}": "a.wav", "duration": 3.9, "text": "two"}}\n'
    assert spans(make(tmp_path, {"m.json": rows, "a.wav": None})) == [(1.1, 3.3, "one"), (0, None, "two")]


def test_a_columns_own_name_outranks_the_others(tmp_path):
    path = make(tmp_path, {"m.csv": "path,audio,sentence,text\nx,a.wav,y,one", "a.wav": None})
    (utterance,) = read_corpus(path)
    assert (utterance.id, utterance.text, utterance.columns) == ("a", "one", {"path": "x", "sentence": "y"})


def test_common_voice_has_its_audio_in_clips_and_quotes_nothing(tmp_path):
    table = 'client_id\tpath\tsentence\tage\nc1\ta.mp3\t"One," he said.\tteens\nc2\tb.mp3\tTwo "three"\t\n'
    path = make(tmp_path, {"train.tsv": table, "clips/a.mp3": None, "clips/b.mp3": None})
    assert [(u.id, u.text, u.speaker, u.columns["age"]) for u in read_corpus(path)] == [
        ("clips/a", "one he said", "c1", "teens"),
        ("clips/b", "two three", "c2", ""),
    ]
    with pytest.raises(CorpusError, match=r"train\.tsv"):
        read_corpus(tmp_path)


@pytest.mark.parametrize(
    "metadata",
    [
        {"metadata.csv": "file_name,transcription\ntrain/a.wav,one\ntest/b.wav,two"},
        {
            "train/metadata.jsonl": '{"file_name": "a.wav", "sentence": "one", "id": 1}',
            "test/metadata.csv": "file_name,text\nb.wav,two",
        },
    ],
)
def test_an_audiofolder_is_read_by_its_metadata(tmp_path, caplog, metadata):
    make(tmp_path, metadata | dict.fromkeys(["train/a.wav", "test/b.wav", "test/c.wav"]))
    assert texts(tmp_path) == {"train/a": "one", "test/b": "two"}
    assert "passed over 1 file that is not transcribed audio: test/c.wav" in caplog.text
    assert [utterance.id for utterance in scan_inputs(tmp_path)] == ["test/b", "test/c", "train/a"]


def test_librispeech_has_a_file_of_transcripts_for_each_chapter(tmp_path):
    files = {"19/198/19-198.trans.txt": "19-198-0000 ONE TWO\n19-198-0001 THREE\n"}
    chapter = make(tmp_path, files | {f"19/198/19-198-000{n}.flac": None for n in range(2)})
    assert [(u.id, u.text, u.speaker) for u in read_corpus(tmp_path)] == [
        ("19/198/19-198-0000", "one two", "19"),
        ("19/198/19-198-0001", "three", "19"),
    ]
    assert read_transcripts(chapter) == texts(chapter.parent)


def test_the_folders_of_a_split_are_no_words(tmp_path):
    make(tmp_path / "labelled", dict.fromkeys(["train/one/a.wav", "test/two/b.wav"]))
    assert texts(tmp_path / "labelled") == {"train/one/a": "one", "test/two/b": "two"}
    make(tmp_path / "bare", dict.fromkeys(["train/a.wav", "test/b.wav"]))
    with pytest.raises(CorpusError, match="has no transcript"):
        read_corpus(tmp_path / "bare")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("all.tsv", "audio\ttext\nal/a.wav\tone"),
        ("lists/m.json", '{"audio_filepath": "../al/a.wav", "text": "one"}'),
        ("data/wav.scp", "a al/a.wav"),
        ("words.mlf", "#!MLF!#"),
    ],
)
def test_folder_names_are_no_words_if_a_file_says_otherwise(tmp_path, name, text):
    make(tmp_path, {"al/a.wav": None, "bo/b.wav": None, name: text})
    with pytest.raises(CorpusError, match=f"transcripts seem to be in {name}"):
        read_corpus(tmp_path)


def test_folder_names_stand_beside_files_that_agree_or_say_nothing(tmp_path, caplog):
    tables = {"m.tsv": "audio\ttext\none/a.wav\tOne", "out.tsv": "id\ttext\none/a\ttwo"}
    make(tmp_path, {"one/a.wav": None, "two/b.wav": None} | tables)
    assert texts(tmp_path) == {"one/a": "one", "two/b": "two"}
    assert "passed over 2 files that are not transcribed audio: m.tsv, out.tsv" in caplog.text


LONG_TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = 0
xmax = 4
tiers? <exists>
size = 1
item []:
    item [1]:
        class = "IntervalTier"
        name = "Al"
        xmin = 0
        xmax = 4
        intervals: size = 3
""" + "".join(
    f"        intervals [{n}]:\n            xmin = {start}\n"
    f'            xmax = {end}\n            text = "{text}"\n'
    for n, (start, end, text) in enumerate([(0, 1, ""), (1, 2, "One"), (2, 3, '""two""')], 1)
)
SHORT_TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"
0 4 <exists> 3
"TextTier" "bell" 0 4 1 0.5 "ding"
"IntervalTier" "phones" 0 4 1 1 3 "w"
"IntervalTier" "words" 0 4 2 1 2 "one" 2 3 "two"
"""


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("a.txt", "1.000000\t2.000000\tone\n\\\t100.0\t900.0\n2.000000\t3.000000\ttwo\n3.1\t3.2\t\n"),
        ("a.txt", "2,000000\t3,000000\tTwo.\r\n1,000000\t2,000000\tone\r\n"),
        ("a.txt", "1\t2\tone\n2\t3\ttwo\n"),
        ("a.lab", "0 10000000 sil\n10000000 20000000 one -80.25\n20000000 30000000 two -7.5\n"),
        ("a.txt", "1;2,0;one\n;;\n2,0;3;two\n"),
        ("a.txt", '1.0,2.0,one\n"2,0","3,0","two"\n'),
        ("a.lab", "1.0 2.0 one\n2.0 3.0 two\n"),
        ("a.txt", "10000000 20000000 one\n20000000 30000000 two\n"),
        ("a.TXT", "8000 24000 One two.\n"),
        ("a.WRD", "8000 16000 one\n16000 24000 two\n"),
        ("a.TextGrid", LONG_TEXTGRID),
        ("a.TextGrid", SHORT_TEXTGRID),
    ],
)
def test_timed_labels_give_their_words_and_span(tmp_path, name, labels):
    audio = make(tmp_path, {"a.wav": None, name: labels})
    assert spans(tmp_path) == spans(audio) == [(0.75, 3.25, "one two")]
    assert read_transcripts(tmp_path) == {"a": "one two"}


def test_what_lies_between_distant_labels_is_left_out(tmp_path):
    make(tmp_path, {"a.wav": None, "a.txt": "0.1\t1.0\tone\n3.0\t3.5\ttwo\n"})
    assert texts(tmp_path) == {"a@0-1.25": "one", "a@2.75-3.75": "two"}
    assert read_transcripts(tmp_path) == {"a": "one two"}


def test_a_long_run_of_labels_is_cut_between_two(tmp_path):
    make(tmp_path, {"a.txt": "".join(f"{n}.0\t{n + 1}.0\tone\n" for n in range(30))})
    soundfile.write(tmp_path / "a.wav", np.zeros(240_000), 8000)
    assert [(a, b, text.count("one")) for a, b, text in spans(tmp_path)] == [(0, 20, 20), (20, 30.25, 10)]


def test_point_labels_transcribe_the_whole_recording(tmp_path):
    make(tmp_path, {"a.wav": None, "a.txt": "1.0\t1.0\tone\n3.0\t3.0\ttwo\n"})
    assert spans(tmp_path) == [(0, None, "one two")]


@pytest.mark.parametrize(
    "text", ["4 1 5 9 2", "1 2\n3 4 5", "1 2 go", "10 2.5 percent", "100 200 dollars", "4,1,5,9,2"]
)
def test_numbers_may_be_words(tmp_path, text):
    make(tmp_path, {"a.wav": None, "a.txt": text})
    assert spans(tmp_path) == [(0, None, " ".join(text.split()))]


@pytest.mark.parametrize(
    ("name", "labels", "cause"),
    [
        ("a.txt", "0.5\t1.0\tone\n1.0\tsoon\ttwo", "a.txt:2: not a timed label"),
        ("a.txt", "#DIV/0!\t1.0\tone\n1.0\t2.0\ttwo", "a.txt:1: not a timed label"),
        ("a.txt", "1.5\t1.0\tone", "a.txt:1: not a timed label"),
        ("a.txt", "500 1500 one\n1500 3000 two", "write times in seconds"),
        ("a.lab", "0 9000000 w -3.5 one", "several levels"),
        ("a.TextGrid", SHORT_TEXTGRID.replace("words", "Al"), "name one interval tier 'words'"),
        ("a.TextGrid", LONG_TEXTGRID[:-40], "damaged"),
    ],
)
def test_doubtful_labels_are_refused(tmp_path, name, labels, cause):
    make(tmp_path, {"a.wav": None, name: labels})
    with pytest.raises(CorpusError, match=cause):
        read_corpus(tmp_path)


def test_recordings_are_found_by_content_or_suffix_and_the_rest_is_counted(tmp_path, caplog):
    notes = dict.fromkeys(["README", "b.pdf", "c.png", "d.doc", "blob.txt", ".hidden"], "notes")
    make(tmp_path, {"blob": None, "call.ulaw": "samples", "take.dat": None} | notes)
    assert [utterance.id for utterance in scan_inputs(tmp_path)] == ["blob", "call", "take"]
    assert caplog.messages == [
        f"{tmp_path}/: passed over 4 files that are not audio: README, b.pdf, c.png, ..."
    ]


def test_an_unreadable_subfolder_fails_alone(tmp_path, monkeypatch):
    make(tmp_path, dict.fromkeys(["a/1.wav", "b/2.wav", "c/3.wav"]))

    def scandir(path, scan=os.scandir):  # permissions do not bind root
        if Path(path).name == "b":
            raise PermissionError(13, "Permission denied", path)
        return scan(path)

    monkeypatch.setattr(os, "scandir", scandir)
    first, unreadable, last = scan_inputs(tmp_path)
    assert (first.id, last.id) == ("a/1", "c/3")
    with pytest.raises(AudioError, match=str(tmp_path / "b")):
        unreadable.read()
    with pytest.raises(CorpusError, match=str(tmp_path / "b")):
        read_corpus(tmp_path)


def test_a_column_or_a_segment_chooses_a_channel(tmp_path):
    kaldi = {"k/wav.scp": "r ../a.wav", "k/segments": "u r 0 1 0\nv r 0 1 1\nw r 0 1"}
    path = make(tmp_path, {"m.csv": "audio,channel\na.wav,0\na.wav,1.0\na.wav,", "a.wav": None} | kaldi)
    assert [utterance.id for utterance in scan_inputs(path)] == ["a#0", "a#1", "a"]
    for source in (path, tmp_path / "k"):
        left, right, mixed = (utterance.read()[0][0] for utterance in scan_inputs(source))
        assert 0.25 == left < mixed < right == 0.5
    with pytest.raises(CorpusError, match="channel 'left' is not a number"):
        scan_inputs(make(tmp_path, {"m.csv": "audio,channel\na.wav,left"}))


def test_a_kaldi_utterance_names_its_file_and_side(tmp_path):
    files = {"wav.scp": "r-B a.wav\ns b.wav", "reco2file_and_channel": "r-B call B"}
    assert [utterance.columns for utterance in scan_inputs(make(tmp_path, files))] == [
        {"recording": "call", "side": "B"},
        {"recording": "s"},
    ]


@pytest.mark.parametrize("last", ['c\tthree"', "c\tthree", 'c\t"three"', 'c\t"three" "'])
def test_a_stray_quote_in_tsv_swallows_no_row(tmp_path, last):
    path = make(tmp_path, {"m.tsv": f'id\ttext\na\t"one\nb\ttwo\n{last}\nd\t"four\nfive"\n'})
    assert read_transcripts(path) == {"a": "one", "b": "two", "c": "three", "d": "four five"}


def test_stray_quotes_around_rows_of_csv_are_refused(tmp_path):
    with pytest.raises(CorpusError, match=r"m\.csv:2: a quotation mark"):
        read_transcripts(make(tmp_path, {"m.csv": 'id,text\na,"one\nb,two\nc,three"\n'}))


def test_a_path_through_a_link_and_back_opens_what_the_shell_opens(tmp_path, monkeypatch):
    make(tmp_path, dict.fromkeys(["a.wav", "far/a.wav", "far/in/b.wav"]))
    make(tmp_path, {"m.tsv": "audio\nlink/../a.wav", "wav.scp": "u ./link/../in/../a.wav"})
    (tmp_path / "link").symlink_to(tmp_path / "far/in")
    monkeypatch.chdir(tmp_path)
    for source in ("m.tsv", "wav.scp", "link/../a.wav", tmp_path / "link/../a.wav", "link/.."):
        assert next(iter(scan_inputs(source))).audio == str(tmp_path / "far/a.wav")
