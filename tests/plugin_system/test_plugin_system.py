import dataclasses
import os
import textwrap

import pytest

from pynoise import PluginError
from pynoise.plugin_system import specs
from pynoise.plugin_system.registry import installed

HEAD = """
import dataclasses, pynoise

@dataclasses.dataclass(frozen=True)
class Idle:
    "Does nothing at all."
    effort: float = 0.5
    def compensate(self, scene, decode):
        return scene
"""


def install(folder, name, body):
    """A package as pip would leave it. Returns the environment that sees it."""
    (folder / f"{name}.py").write_text(HEAD + textwrap.dedent(body))
    info = folder / f"{name}-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[pynoise]\n{name} = {name}\n")
    return os.environ | {"PYTHONPATH": str(folder)}


def test_a_strangers_plugin_is_listed_and_used(run, tmp_path):
    env = install(
        tmp_path, "stranger", "@pynoise.hookimpl\ndef pynoise_compensations(): return {'idle': Idle}"
    )
    listing = run("plugins", env=env).stdout
    assert all(
        part in listing
        for part in ("idle (stranger)", "Does nothing at all.", "effort=0.5", "mfcc (pynoise-asr)")
    )
    used, none = (run("decode", "--sample", "-c", spec, env=env).stdout for spec in ("idle:effort=1", "none"))
    assert used == none


def test_hooks_may_be_renamed_or_optional(run, tmp_path):
    body = """
    @pynoise.hookimpl(specname="pynoise_compensations")
    def first(): return {"idle": Idle}

    @pynoise.hookimpl(specname="pynoise_compensations")
    def second(): return {"lazy": Idle}

    @pynoise.hookimpl(optionalhook=True)
    def pynoise_hook_of_a_later_release(): return {}
    """
    listing = run("plugins", env=install(tmp_path, "stranger", body)).stdout
    assert "idle (stranger)" in listing
    assert "lazy (stranger)" in listing
    assert "Broken" not in listing


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("import no_such_module", "ModuleNotFoundError"),
        ("@pynoise.hookimpl\ndef pynoise_compensation(): return {}", "did you mean 'pynoise_compensations'"),
        ("@pynoise.hookimpl(specname='pynoise_topology')\ndef f(): return {}", "pynoise_topology is not a"),
        (
            "f = g = pynoise.hookimpl(lambda: {'idle': Idle}, specname='pynoise_compensations')",
            "two of its hooks offer",
        ),
        ("def pynoise_compensations(): return {}", "lacks the decorator"),
        ("@pynoise.hookimpl\ndef pynoise_compensations(): return {'none': Idle}", "taken by pynoise-asr"),
        ("@pynoise.hookimpl\ndef pynoise_compensations(): return {'idle': Idle()}", "not an instance"),
        ("@pynoise.hookimpl\ndef pynoise_topologies(): return {'idle': Idle}", "no method connect"),
    ],
)
def test_a_broken_plugin_is_explained_and_stops_no_other(run, tmp_path, body, reason):
    env = install(tmp_path, "broken", body)
    assert reason in run("plugins", env=env).stdout
    assert reason in run("decode", "--sample", env=env).stderr


@dataclasses.dataclass(frozen=True)
class Options:
    count: int = 1
    level: float | None = 2.0
    on: bool = False
    levels: tuple[float, ...] = ()


@pytest.mark.parametrize("options", [Options(), Options(3, None, True, (1.5, -6.0)), Options(level=1e-7)])
def test_a_spelt_out_spec_gives_the_same_options(options):
    assert specs.configure(Options, specs.spell_out("x", options)) == options


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("mfc", "did you mean 'mfcc'"),
        ("mfcc:band=20", "did you mean 'bands'"),
        ("mfcc:bands=many", "bands=many is not valid"),
        ("mfcc:lifter=nan", "lifter=nan is not valid"),
        ("mfcc:cmn", "cmn=VALUE"),
        ("mfcc:bands=20,bands=21", "once"),
    ],
)
def test_a_bad_spec_is_explained(spec, message):
    with pytest.raises(PluginError, match=message):
        installed().create("front end", spec)
