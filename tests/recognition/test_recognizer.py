import dataclasses
import itertools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
import soundfile
import soxr
from synthetic import RATE, say

import pynoise

SAID = "four one five nine two"


@pytest.fixture(scope="module", params=["english", "digits"])
def digits(request):
    return pynoise.Recognizer(request.param)


@pytest.fixture(scope="module")
def speech():
    """The sample at 16 kHz, over a room's faint noise."""
    samples, rate = pynoise.read_audio(pynoise.SAMPLE)
    samples = soxr.resample(samples, rate, 16000)
    return (samples + 1e-3 * np.random.default_rng(0).standard_normal(len(samples))).astype(np.float32)


def test_the_sample_is_recognised(digits):
    assert digits.recognize(pynoise.SAMPLE).text == SAID


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 48000])
def test_any_sample_rate(digits, speech, rate):
    assert digits.recognize(soxr.resample(speech, 16000, rate), rate).text == SAID


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *(("WAV", subtype) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "FLOAT", "ULAW")),
        ("FLAC", "PCM_16"),
        ("OGG", "VORBIS"),
        ("MP3", "MPEG_LAYER_III"),
        ("NIST", "PCM_16"),
    ],
)
def test_any_encoding_under_any_name(digits, speech, tmp_path, container, subtype):
    soundfile.write(tmp_path / "SPEECH.WAV", speech, 16000, subtype, format=container)
    assert digits.recognize(tmp_path / "SPEECH.WAV").text == SAID


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda x: (x * 32767).astype(np.int16), id="int16"),
        pytest.param(lambda x: x.astype(np.float64), id="float64"),
        pytest.param(lambda x: np.repeat(x, 2)[::2], id="strided"),
        pytest.param(lambda x: np.stack([x, x]), id="channels first"),
        pytest.param(lambda x: np.stack([0 * x, x], axis=1), id="one channel"),
        pytest.param(lambda x: np.stack([x, -x], axis=1), id="opposite phase"),
        pytest.param(lambda x: x + 0.2, id="DC offset"),
        pytest.param(lambda x: x.clip(-0.6 * x.max(), 0.6 * x.max()), id="clipped"),
    ],
)
def test_any_form_of_array(digits, speech, change):
    assert digits.recognize(change(speech), 16000).text == SAID


def test_bad_arrays_and_low_rates_are_refused(digits, speech):
    with pytest.raises(pynoise.AudioError, match="sample_rate"):
        digits.recognize(speech)
    with pytest.raises(pynoise.AudioError, match="NaN"):
        digits.recognize(np.append(speech, np.nan), 16000)
    with pytest.raises(pynoise.AudioError, match="--sample-rate 4000"):
        digits.recognize(speech[::4], 4000)


@pytest.mark.parametrize("length", [0, 1, 150, 300, 500])
def test_too_little_audio_gives_no_words(digits, speech, length):
    assert digits.recognize(speech[16000 : 16000 + length], 16000).text == ""


def test_digital_silence_alone_gives_no_words(digits):
    assert digits.recognize(np.zeros(16000), 16000).text == ""


@pytest.mark.parametrize("edge", [0.0, 0.2])
@pytest.mark.parametrize("gap", [0.0, 1.5])
def test_words_keep_their_times_around_digital_silence(bank, edge, gap):
    rng = np.random.default_rng(5)
    (first, (one,)), (second, (two,)) = (say([word], rng, pause=0, edge=edge) for word in ("up", "down"))
    zeros = np.zeros(int(gap * RATE))
    result = pynoise.Recognizer(bank).recognize(np.concatenate([zeros, first, zeros, second, zeros]), RATE)
    assert result.text == "up down"
    expected = [np.add(one, gap), np.add(two, 2 * gap + len(first) / RATE)]
    np.testing.assert_allclose([(word.start, word.end) for word in result.words], expected, atol=0.07)


def test_order_and_jobs_change_no_result(digits, speech):
    clips = [speech[: len(speech) * part // 20] for part in range(1, 21)]
    alone = [digits.recognize(clip, 16000) for clip in clips]
    assert list(digits.recognize_many(clips[::-1], 16000, jobs=3)) == alone[::-1]


def test_batches_are_lazy(digits):
    results = digits.recognize_many(itertools.repeat(pynoise.SAMPLE), jobs=2)
    assert [result.text for result in itertools.islice(results, 3)] == [SAID] * 3


def test_one_job_asks_an_iterator_for_nothing_ahead(digits):
    asked = []
    results = digits.recognize_many((asked.append(n) or pynoise.SAMPLE for n in range(9)), jobs=1)
    assert [len(asked) for _ in results] == [*range(1, 10)]


def test_a_batch_of_short_long_and_broken_audio_equals_each_alone():
    recognizer, speech = pynoise.Recognizer(), pynoise.read_audio(pynoise.SAMPLE)[0]
    inputs = [np.tile(speech, 8) if n % 9 == 4 else speech[: 12000 + 1000 * n] for n in range(30)]
    alone = [recognizer.recognize(audio, 16000) for audio in inputs]
    inputs.insert(17, "absent.wav")
    outcomes = [*recognizer.recognize_many(inputs, 16000, jobs=1, errors="return")]
    assert isinstance(outcomes.pop(17), pynoise.AudioError)
    assert outcomes == alone


def test_a_broken_file_raises_in_its_turn_or_is_returned(digits):
    paths = [pynoise.SAMPLE, "absent.wav", pynoise.SAMPLE]
    results = digits.recognize_many(paths)
    assert next(results).text == SAID
    with pytest.raises(pynoise.AudioError, match=r"absent\.wav"):
        next(results)
    kinds = [type(outcome) for outcome in digits.recognize_many(paths, errors="return")]
    assert kinds == [pynoise.Result, pynoise.AudioError, pynoise.Result]


def decode_on_threads(recognizer):
    features = np.zeros((500, recognizer.bank.analysis.dimension))
    pynoise.core.score([recognizer.bank.models[0].mixtures], features, jobs=2)
    return list(recognizer.recognize_many([pynoise.SAMPLE] * 10, jobs=2))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_pickling_and_fork_after_a_batch(digits):
    expected = decode_on_threads(digits)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(decode_on_threads, [digits]).get(timeout=60) == expected


def test_pickling_to_a_fresh_process(digits):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(digits.recognize, pynoise.SAMPLE).result(60) == digits.recognize(pynoise.SAMPLE)


def test_a_grammar_is_any_graph(bank):
    arcs = [(0, 1, "up"), (1, 2, None), (2, 1, None), (2, 0, "flat"), (3, 4, "down")]
    recognizer = pynoise.Recognizer(bank, grammar=pynoise.Network(arcs, starts=[0, 3], finals=[1, 4]))
    rng = np.random.default_rng(0)
    for words in (["down"], ["up", "flat", "up"]):
        assert recognizer.recognize(say(words, rng)[0], RATE).text == " ".join(words)
    assert recognizer.recognize(say(["down", "down"], rng)[0], RATE).text == "down"


@dataclasses.dataclass(frozen=True)
class Faulty:
    fault: object

    def compensate(self, scene, decode):
        return self.fault(scene, scene.models[0])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda scene, model: None, "must return a Scene"),
        (lambda scene, model: scene.with_models([]), "models"),
        (lambda scene, model: scene.with_features(scene.features * np.nan, None), "features"),
        (lambda scene, model: scene.with_audio(scene.samples[1:], None), "samples"),
        (lambda scene, model: model.with_gaussians(model.means, -model.variances), "variances"),
        (lambda scene, model: model.with_gaussians(model.means[:, 1:], model.variances), "means"),
        (lambda scene, model: dataclasses.replace(scene, features=scene.features * np.nan), "finite"),
        (lambda scene, model: dataclasses.replace(scene, features=scene.features[:, 1:]), "shape"),
        (lambda scene, model: scene.features.fill(0), "read-only"),
    ],
)
def test_a_faulty_plugin_is_named(bank, fault, cause):
    with pytest.raises(pynoise.PluginError, match=f"Faulty.*{cause}"):
        pynoise.Recognizer(bank, compensation=Faulty(fault)).recognize(pynoise.SAMPLE)


def test_a_length_that_cannot_fit_is_explained_unless_the_audio_is_tiny(speech, caplog):
    recognizer = pynoise.Recognizer(words=200, reject=0)
    assert (recognizer.recognize(speech[:1600], 16000).text, caplog.text) == ("", "")
    assert recognizer.recognize(pynoise.SAMPLE).text == ""
    assert "sample.wav: no sentence" in caplog.text


def test_a_large_grammar_that_loses_every_sentence_says_so():
    (rejection,) = pynoise.Recognizer(words=200).recognize(pynoise.SAMPLE).rejections
    assert "no sentence that is allowed" in rejection.reason


def test_numpy_integers_serve_as_numbers(speech):
    recognizer = pynoise.Recognizer(words=np.int64(5), noise=(speech[:3200], np.int64(16000)))
    assert recognizer.recognize(speech, np.int64(16000)).text == SAID


def test_a_batch_refuses_bad_arguments_at_once(digits):
    with pytest.raises(TypeError, match="list of files"):
        digits.recognize_many("a.wav")
    with pytest.raises(ValueError, match="jobs"):
        digits.recognize_many([], jobs=0)
    with pytest.raises(ValueError, match="rasie"):
        digits.recognize_many([], errors="rasie")


@pytest.mark.parametrize("level_db", [-76, -70, -64, -58, -50])
def test_a_long_faint_hiss_is_not_swallowed_by_the_last_word(digits, level_db):
    samples, rate = pynoise.read_audio(pynoise.SAMPLE)
    hiss = np.random.default_rng(0).normal(0, 10 ** (level_db / 20), rate * 3 // 2)
    assert digits.recognize(np.concatenate([samples, hiss]), rate).text == SAID
