import numpy as np
import pytest
import soundfile
from praatio import textgrid as praat
from synthetic import RATE, say

import pynoise
from pynoise.recognition import search

WORDS = ["up", "zwölf", "zwölf", "down"]


@pytest.fixture
def spoken(tmp_path):
    samples, times = say(WORDS, np.random.default_rng(2))
    soundfile.write(tmp_path / "a.wav", np.pad(samples, (2 * RATE, 0)), RATE)
    (tmp_path / "m.tsv").write_text(
        f"id\taudio\ttext\tstart\n../a b\ta.wav\t{' '.join(WORDS)}\t1.5\n", "utf-8"
    )
    return tmp_path / "m.tsv", np.add(times, 2)


def test_ctm_times_count_from_the_start_of_the_recording(run, model_file, spoken):
    lines = [line.split() for line in run("align", spoken[0], "-m", model_file).stdout.splitlines()[1:]]
    assert [(line[0], line[4]) for line in lines] == [("a", word) for word in WORDS]
    found = [(float(line[2]), float(line[2]) + float(line[3])) for line in lines]
    np.testing.assert_allclose(found, spoken[1], atol=0.06)


def test_a_textgrid_stays_in_its_folder_and_is_never_replaced(run, model_file, spoken, tmp_path):
    command = ["align", spoken[0], "-m", model_file, "--format", "textgrid", "-o", tmp_path / "grids"]
    run(*command)
    (path,) = (tmp_path / "grids").iterdir()
    entries = (
        praat.openTextgrid(str(path), includeEmptyIntervals=False, reportingMode="error")
        .getTier("words")
        .entries
    )
    assert [entry.label for entry in entries] == WORDS
    np.testing.assert_allclose([entry[:2] for entry in entries], spoken[1], atol=0.06)
    assert "exists" in run(*command, status=2).stderr


def test_words_stay_text_in_a_textgrid(tmp_path):
    words = (pynoise.Word('a"b', 0.1, 0.2), pynoise.Word("<b>", 0.2, 0.5))
    pynoise.write_results(tmp_path / "t.TextGrid", [("t", pynoise.Result(words, duration=1.0))])
    entries = (
        praat.openTextgrid(str(tmp_path / "t.TextGrid"), includeEmptyIntervals=True).getTier("words").entries
    )
    assert [entry.label for entry in entries] == ["", 'a"b', "<b>", ""]


def test_a_transcript_that_cannot_fit_is_refused(bank):
    samples = say(["up"], np.random.default_rng(0))[0]
    with pytest.raises(pynoise.AudioError, match="too short for its 40 words"):
        pynoise.Recognizer(bank).align(samples, "up " * 40, RATE)
    with pytest.raises(pynoise.GrammarError, match="left, right"):
        pynoise.Recognizer(bank).align(samples, "right up left", RATE)


def test_a_long_transcript_is_searched_with_a_beam_that_changes_nothing(bank, monkeypatch):
    words = WORDS * 70
    samples = say(words, np.random.default_rng(0))[0]
    recognizer, beams = pynoise.Recognizer(bank), []
    original = search.Search.best

    def watched(self, scene, **options):
        found = original(self, scene, **options)
        beams.append(found.beam)
        return found

    monkeypatch.setattr(search.Search, "best", watched)
    pruned = recognizer.align(samples, " ".join(words), RATE)
    monkeypatch.setattr(search, "_MOST_ARC_FRAMES_WITHOUT_BEAM", np.inf)
    assert recognizer.align(samples, " ".join(words), RATE).words == pruned.words
    assert [beam is not None for beam in beams] == [True, False]
