import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from html import unescape
from importlib.metadata import version

import pytest
from click.testing import CliRunner

from pynoise import Recognizer, read_corpus
from pynoise.cli import cli
from pynoise.experiments import Method, evaluate, html_report

WORDS = ["<b>", "$x$", "$\\nope$", "数字"]
LABELS = ["<i>one</i> & $y$", "_two"]
NOISES = ["<u>", "$z$"]
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)

PROBE = """<script>addEventListener("load", () => {
  const all = selector => [...document.querySelectorAll(selector)];
  document.body.textContent = JSON.stringify({
    plots: all("svg").map(svg => svg.getBoundingClientRect().height),
    plotted: all("svg text").map(text => text.textContent),
    cells: all("h1, td").map(cell => cell.textContent),
    markup: all("b, i, u").length,
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  });
})</script>"""


@pytest.fixture(scope="module")
def evaluation(bank, unseen):
    utterances = [
        replace(u, text=f"{WORDS[n % 4]} {u.text}", columns={"noise": NOISES[n % 2], "snr": str(n % 3 * 10)})
        for n, u in enumerate(read_corpus(unseen))
    ]
    return evaluate(utterances, [Method(label) for label in LABELS], model=bank, jobs=1)


@pytest.fixture(scope="module")
def page(evaluation):
    return html_report(evaluation, title="<b>title", accuracy=True)


def test_the_worst_utterance_comes_first_and_the_settings_follow(bank, unseen):
    utterances = read_corpus(unseen)[:4]
    for number, extra in [(1, "x"), (2, "x y z")]:
        utterances[number] = replace(utterances[number], text=f"{utterances[number].text} {extra}")
    page = html_report(evaluate(utterances, ["none"], model=bank, words=(1, 9), same={"a": "b"}, jobs=1))
    cells = re.findall(r"<td[^>]*>(.*?)</td>", page.partition("Worst utterances")[2])
    assert [cell for cell in cells if re.fullmatch(r"u\d", cell)] == ["u2", "u1"]
    assert (cells[2], cells[7]) == (utterances[2].text, "3")
    assert {version("pynoise-asr"), "1-9", "a=b"} <= set(cells)


def test_the_page_needs_nothing_else(page):
    targets = re.findall(r'(?:href="|src="|url\()(.)', page)
    assert set(targets) == {"#"}
    assert "<script" not in page


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium or Chrome")
def test_a_browser_shows_plots_and_keeps_words_as_text(evaluation, page, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(page + PROBE, encoding="utf-8")
    # Containers cannot start the sandbox, and the page is our own.
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    command = [BROWSER, *options, f"--user-data-dir={tmp_path / 'profile'}", path.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    seen = json.loads(unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert len(seen["plots"]) == 3
    assert min(seen["plots"]) > 100
    assert {*WORDS, *LABELS, *NOISES} <= set(seen["plotted"])
    accuracy = f"{100 - evaluation.errors(LABELS[0]).wer:.1f}"
    assert {*LABELS, *NOISES, "<b>title", accuracy} <= set(seen["cells"])
    assert seen["markup"] == seen["overflow"] == 0


def test_a_report_without_conditions_or_errors(run, model_file, unseen, tmp_path):
    run("evaluate", unseen, "-m", model_file, "--html", tmp_path / "report.html", "-j", 1)
    assert "No method made an error" in (tmp_path / "report.html").read_text("utf-8")


def test_missing_matplotlib_is_named_before_the_work(model_file, unseen, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    arguments = ["evaluate", str(unseen), "-m", str(model_file)]
    assert CliRunner().invoke(cli, arguments).exit_code == 0
    monkeypatch.setattr(Recognizer, "recognize_many", None)
    done = CliRunner().invoke(cli, [*arguments, "--html", str(tmp_path / "report.html")])
    assert "pip install matplotlib" in done.stderr
    assert not any(tmp_path.iterdir())
