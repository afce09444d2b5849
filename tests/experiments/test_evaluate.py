import itertools
import json
import re
from dataclasses import replace

import jiwer
import numpy as np
import pytest
import soundfile
from synthetic import RATE

from pynoise import SAMPLE, Condition, PynoiseError, Recognizer, Utterance, read_corpus
from pynoise.corpus.scoring import Errors
from pynoise.experiments import Evaluation, Method, Run, evaluate, hold_out, mix


@pytest.fixture(scope="module")
def noisy(unseen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("noisy")
    hiss = 0.1 * np.random.default_rng(0).standard_normal(3 * RATE)
    soundfile.write(folder / "hiss.wav", hiss, RATE)
    soundfile.write(folder / "rumble.wav", np.convolve(hiss, np.ones(8) / 8), RATE)
    return mix(read_corpus(unseen)[:10], list(folder.iterdir()), [20, 0], folder / "mixed", jobs=1)


def planted(speakers, words, seed=0, **errors):
    """An evaluation with the given counts for each utterance. The first method is the baseline."""
    utterances = tuple(Utterance(f"u{n}", "", speaker=speaker) for n, speaker in enumerate(speakers))
    runs = {
        label: Run(label, "", (), "", False, ("",) * len(words), tuple(map(Errors, words, counts)), {}, 1, 1)
        for label, counts in errors.items()
    }
    return Evaluation(utterances, (Condition("clean"),) * len(words), runs, next(iter(runs)), seed, 1)


def test_intervals_agree_with_every_possible_resample():
    words, old, new = [20, 31, 25, 40, 18, 33], [9, 4, 12, 7, 3, 15], [5, 4, 6, 8, 1, 7]
    wers, differences, improvements = [], [], []
    for draw in itertools.product(range(6), repeat=6):
        said, before, after = (sum(counts[speaker] for speaker in draw) for counts in (words, old, new))
        wers.append(100 * after / said)
        differences.append(100 * (before - after) / said)
        improvements.append(100 * (before - after) / before)

    def in_two_utterances(counts):
        return [1] * 6 + [count - 1 for count in counts]

    evaluation = planted(
        "abcdef" * 2, in_two_utterances(words), old=in_two_utterances(old), new=in_two_utterances(new)
    )
    result = evaluation.compare()["new"]
    assert (result.wer, result.improvement) == pytest.approx((100 * 31 / 167, 100 * 19 / 50))
    intervals = (result.wer_interval, result.difference_interval, result.improvement_interval)
    for (low, high), exact in zip(intervals, (wers, differences, improvements), strict=True):
        assert np.mean(np.less(exact, low)) == pytest.approx(0.025, abs=0.01)
        assert np.mean(np.greater(exact, high)) == pytest.approx(0.025, abs=0.01)


def test_pairing_finds_a_small_steady_gain():
    result = planted("abcde", [100] * 5, old=[2, 80, 30, 5, 60], new=[1, 79, 29, 4, 59]).compare()["new"]
    assert result.difference_interval == pytest.approx((1, 1))
    assert result.significant
    assert result.wer_interval[1] - result.wer_interval[0] > 30


def test_one_speakers_gain_is_not_significant_however_much_they_say():
    counts = {"words": [10] * 90, "old": [5] * 90, "new": [0] * 30 + [5] * 60}
    by_speaker, by_utterance = planted(sorted("abc" * 30), **counts), planted([None] * 90, **counts)
    assert (by_speaker.unit, by_speaker.compare()["new"].significant) == ("speakers", False)
    assert (by_utterance.unit, by_utterance.compare()["new"].significant) == ("utterances", True)
    assert planted("a" * 90, **counts).unit == "utterances"


def test_undefined_figures_are_none():
    perfect = planted("abc", [5, 5, 0], old=[0, 0, 0], new=[1, 0, 2])
    assert perfect.compare()["new"].improvement is perfect.compare()["new"].improvement_interval is None
    assert planted("abc", [5] * 3, old=[1, 0, 0], new=[1, 1, 1]).compare()["new"].improvement_interval is None
    assert planted("a", [5], old=[1]).compare()["old"].wer_interval is None
    assert json.loads(json.dumps(perfect.as_dict(), allow_nan=False))["baseline"] == "old"


def test_the_seed_fixes_the_intervals():
    counts = {"speakers": [None] * 30, "words": range(50, 80), "old": range(30)}
    assert planted(**counts).compare() == planted(**counts).compare() != planted(seed=1, **counts).compare()


def test_method_strings(bank):
    assert Method.parse("pmc:snr=6,level_sd_db=0") == Method(
        "pmc:snr=6,level_sd_db=0", ("pmc:snr=6,level_sd_db=0",)
    )
    method = Method.parse("a default oracle model='my x.model' topology=per-word:switch_cost=5 'label=A = b'")
    assert method == Method("A = b", ("a", "default"), "my x.model", "per-word:switch_cost=5", True)
    assert method.chain(bank.with_settings(compensation=("b", "c"))) == ["a", "b", "c"]
    assert Method.parse("model=x").compensation == ("default",)


@pytest.mark.parametrize(
    ("methods", "options", "message"),
    [
        (["none", "nonee"], {}, "method 'nonee'.*did you mean 'none'"),
        (["none", "topology=sideways"], {}, "sideways"),
        (["none", "model=absent.model"], {}, "absent.model"),
        (["none", "none"], {}, "label=TEXT"),
        (["pmc snr=6"], {}, "without spaces"),
        (["label='open"], {}, "quot"),
        (["label=a label=b"], {}, "once"),
        ([" "], {}, "empty"),
        (["none"], {"baseline": "non"}, "did you mean 'none'"),
    ],
)
def test_bad_methods_fail_before_any_decoding(bank, unseen, monkeypatch, methods, options, message):
    monkeypatch.setattr(Recognizer, "recognize_many", None)
    with pytest.raises(PynoiseError, match=message):
        evaluate(unseen, methods, model=bank, **options)


def test_the_command_agrees_with_decoding_and_jiwer(run, model_file, noisy, tmp_path):
    methods = ("--method", "pmc label=[bold]:smile:", "--method", "none", "--baseline", "none")
    shown = run(
        "evaluate", noisy, "-m", model_file, *methods, "--json", tmp_path / "out.json", "-j", 1
    ).stdout
    found = json.loads((tmp_path / "out.json").read_text("utf-8"))
    pmc, none = ({group["name"]: group for group in method["groups"]} for method in found["methods"])
    recognizer, utterances = Recognizer(model_file, compensation="none"), read_corpus(noisy)
    for name, conditions in {
        "clean": ["clean"],
        "hiss 0 dB": ["hiss0"],
        "20 dB": ["hiss20", "rumble20"],
    }.items():
        part = [utterance for utterance in utterances if utterance.columns["condition"] in conditions]
        wer = 100 * jiwer.wer([u.text for u in part], [recognizer.recognize(u).text for u in part])
        assert none[name]["wer"] == pytest.approx(wer)
        assert f"{wer:.1f}" in shown
    better, worse = pmc["noisy"]["accuracy"], none["noisy"]["accuracy"]
    assert pmc["noisy"]["improvement"] == pytest.approx(100 * (better - worse) / (100 - worse))
    seconds = sum(soundfile.info(utterance.audio).duration for utterance in utterances)
    assert found["methods"][0]["speed"] == pytest.approx(seconds / found["methods"][0]["seconds"])
    assert "[bold]:smile:" in shown
    assert "5 speakers" in shown


def test_defaults_and_shared_options(bank, unseen):
    utterances = [replace(u, text=u.text.replace("up", "rise")) for u in read_corpus(unseen)]
    evaluation = evaluate(utterances, model=bank.with_settings(compensation=("pmc",)), same={"rise": "up"})
    assert {label: run.compensation for label, run in evaluation.runs.items()} == {
        "none": ("none",),
        "default": ("pmc",),
    }
    assert evaluation.errors("none").total == 0
    fixed = evaluate(utterances, ["none"], model=bank, words=1)
    assert {len(text.split()) for text in fixed.runs["none"].texts} == {1}


def test_an_empty_reference_counts_insertions(run, model_file, unseen, tmp_path):
    first = read_corpus(unseen)[0]
    (tmp_path / "empty.tsv").write_text(f"audio\ttext\n{first.audio}\t\n")
    found = json.loads(run("evaluate", tmp_path / "empty.tsv", "-m", model_file, "--json", "-").stdout)
    assert found["methods"][0]["groups"][0]["insertions"] == len(first.text.split())
    assert found["bootstrap"]["unit"] == "utterances"


def test_a_file_that_cannot_be_decoded_counts_as_deleted(run, model_file, unseen, tmp_path):
    soundfile.write(tmp_path / "low.wav", np.zeros(4000), 4000)
    (tmp_path / "low.tsv").write_text("audio\ttext\nlow.wav\tup down\n")
    done = run("evaluate", unseen, tmp_path / "low.tsv", "-m", model_file, "--json", "-", status=1)
    assert "low.wav" in done.stderr
    assert json.loads(done.stdout)["methods"][0]["groups"][0]["deletions"] == 2


def test_mixtures_of_one_recording_are_resampled_together(bank, noisy):
    evaluation = evaluate([replace(u, speaker=None) for u in read_corpus(noisy)], ["none"], model=bank)
    assert (len(evaluation.units), len(set(evaluation.units))) == (50, 10)


def test_outputs_spare_the_inputs(run, model_file, unseen):
    for path in (unseen, model_file, unseen.with_name("0.wav")):
        before = path.read_bytes()
        done = run("evaluate", unseen, "--method", f"model='{model_file}'", "--json", path, status=2)
        assert "is not results that pynoise wrote" in done.stderr
        assert path.read_bytes() == before


def test_only_words_that_the_model_cannot_pronounce_are_called_foreign(caplog):
    evaluate([Utterance("u", str(SAMPLE), "kitchen light zzyzzq")], ["default"], jobs=1)
    assert "1 of the reference's 3 words" in caplog.text


def test_conditions_as_people_write_them(bank, unseen):
    def with_columns(*rows):
        return [replace(u, columns=row) for u, row in zip(read_corpus(unseen), rows, strict=False)]

    rows = with_columns(
        {"condition": "Clean"}, {"condition": "car"}, {"noise": "car", "snr": "7,5 dB"}, {"snr": "inf"}
    )
    conditions = evaluate(rows, ["none"], model=bank).conditions
    assert [(each.noise, each.snr) for each in conditions] == [
        (None, None),
        ("car", None),
        ("car", 7.5),
        (None, None),
    ]
    with pytest.raises(PynoiseError, match="u0: the snr 'low'"):
        evaluate(with_columns({"snr": "low"}), model=bank)


def test_held_out_speakers_do_not_train(corpus):
    utterances = read_corpus(corpus)
    kept, held = hold_out(utterances)
    assert [{u.speaker for u in part} for part in (kept, held)] == [{"s1", "s2", "s3", "s4"}, {"s0"}]
    with pytest.raises(PynoiseError, match="speaker column"):
        hold_out([replace(utterance, speaker=None) for utterance in utterances])


def test_no_method_loses_words_to_rejection_unless_asked(noisy):
    """The model hears digits in these tones, and would reject them."""
    test = read_corpus(noisy)[:6]
    fair, strict = (
        evaluate(test, ["default"], model="digits", jobs=1, **options) for options in ({}, {"reject": 0.5})
    )
    unjudged = Recognizer("digits", reject=0)
    assert fair.runs["default"].texts == tuple(unjudged.recognize(utterance).text for utterance in test)
    assert fair.runs["default"].texts != strict.runs["default"].texts


def test_a_grammar_and_lexicon_are_evaluated_on_the_english_model(run, tmp_path):
    (tmp_path / "words.txt").write_text("forwun  four one\n")
    (tmp_path / "phrases.txt").write_text("forwun five nine two\nkitchen light\n")
    (tmp_path / "m.tsv").write_text(f"audio\ttext\n{SAMPLE}\tforwun five nine two\n")
    done = run("evaluate", "m.tsv", "-g", "phrases.txt", "--lexicon", "words.txt", cwd=tmp_path)
    assert re.search(r"default +0\.0 ", done.stdout)
