import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "core"
PRINTED = {
    "score_frames.py": "state 0, log likelihood -1.838",  # -log 2π
    "decode_graph.py": "rise: frames 0 to 2\nfall: frames 3 to 5\nrise: frames 6 to 7\n",
    "pmc_on_arrays.py": "powers: 110 20 11\n",
    "plot_pmc.py": "wrote pmc.png",
}


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda script: script.name)
def test_the_script_prints_what_it_should(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script), run_name="__main__")
    assert PRINTED[script.name] in capsys.readouterr().out
