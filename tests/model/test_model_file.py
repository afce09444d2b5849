import dataclasses
import json

import numpy as np
import pytest
import safetensors.numpy

import pynoise
from pynoise.model.storage import checksum


def rewrite(source, target, **changes):
    with safetensors.safe_open(source, "numpy") as file:
        header = json.loads(file.metadata()["pynoise"]) | changes
    tensors, text = safetensors.numpy.load_file(source), json.dumps(header)
    del tensors["checksum"]
    safetensors.numpy.save_file(tensors | {"checksum": checksum(text, tensors)}, target, {"pynoise": text})
    return target


def test_saving_and_loading_changes_nothing(bank, model_file, unseen):
    utterances = pynoise.read_corpus(unseen)
    before, after = (
        list(pynoise.Recognizer(model).recognize_many(utterances)) for model in (bank, model_file)
    )
    assert before == after
    assert pynoise.Bank.load(model_file).to_bytes() == model_file.read_bytes()


def test_what_a_plugin_learned_is_kept(bank, tmp_path):
    table = np.arange(6.0).reshape(2, 3).T
    bank.with_models([bank.models[0].with_learned("mine", {"table": table})]).save(tmp_path / "m")
    np.testing.assert_array_equal(pynoise.Bank.load(tmp_path / "m").models[0].learned["mine"]["table"], table)


def test_a_model_cannot_be_changed(bank):
    model = bank.models[0]
    model.means[:] = 0
    assert model.means.any()
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.speech_level = 0


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda good, bad: None, "no such model"),
        (lambda good, bad: bad.write_bytes(good.read_bytes()[:-10]), "damaged"),
        (lambda good, bad: bad.write_bytes(good.read_bytes()[:-10] + b"ten others"), "checksum is wrong"),
        (lambda good, bad: bad.write_text("hello"), "not a pynoise model"),
        (lambda good, bad: safetensors.numpy.save_file({"x": np.zeros(2)}, bad), "another program"),
        (lambda good, bad: rewrite(good, bad, format_version=99), "newer format version 99"),
        (lambda good, bad: rewrite(good, bad, front_end="plp"), "no front end plugin named 'plp'"),
        (lambda good, bad: rewrite(good, bad, front_end="fbank"), "damaged"),
        (lambda good, bad: rewrite(good, bad, compensation=["magic"]), "named 'magic'"),
    ],
)
def test_a_bad_file_is_refused_by_name(model_file, tmp_path, spoil, cause):
    spoil(model_file, tmp_path / "bad.model")
    with pytest.raises(pynoise.ModelError, match=rf"bad\.model.*{cause}"):
        pynoise.Recognizer(tmp_path / "bad.model")
