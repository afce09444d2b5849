"""`pynoise train` by default and on a base."""

import pytest
from takes import write_takes

import pynoise


@pytest.mark.slow
def test_a_model_is_reported_on_and_extended_and_its_base_never_changes(run, tmp_path):
    write_takes(tmp_path / "first", {"vier": "four", "fünf": "five"})
    write_takes(tmp_path / "more", {"zwo": "two"})
    messages = run("train", "first", "-o", "my.model", cwd=tmp_path).stderr
    assert "Expected accuracy: 100.0%" in messages
    assert "pynoise listen --model my.model" in messages
    base = (tmp_path / "my.model").read_bytes()
    extend = ("train", "more", "--base", "my.model", "-o")
    assert "never changed" in run(*extend, tmp_path / "my.model", cwd=tmp_path, status=2).stderr
    assert "--plain" in run(*extend, "new.model", "--plain", cwd=tmp_path, status=2).stderr
    run(*extend, "new.model", cwd=tmp_path)
    assert pynoise.Bank.load(tmp_path / "new.model").vocabulary == ("fünf", "vier", "zwo")
    assert (tmp_path / "my.model").read_bytes() == base
