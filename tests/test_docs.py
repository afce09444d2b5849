"""The examples of the manual, run as a reader would: each page in order, in a folder of its own.

A fence with `file=NAME` is written to that file, `python` fences share one namespace, `sh` fences run
under `bash -e`, and a fence marked `no-run` is skipped. The folder holds a toy corpus: see `toys`.
"""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
import soundfile
from markdown_it import MarkdownIt
from synthetic import GLIDES, RATE, say, write_corpus

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# Run with -c, so that the examples' namespace is `__main__` and no child process imports this again.
READER = """
def _follow():
    import importlib, json, pathlib, subprocess, sys
    page, steps = json.load(sys.stdin)
    for line, language, file, text in steps:
        print(f"--- {page}:{line}", file=sys.stderr, flush=True)
        if file:
            pathlib.Path(file).parent.mkdir(parents=True, exist_ok=True)
            pathlib.Path(file).write_text(text, encoding="utf-8")
        elif language == "sh":
            subprocess.run(["bash", "-e", "-o", "pipefail", "-c", text], check=True)
        else:
            importlib.invalidate_caches()
            exec(compile("\\n" * line + text, page, "exec"), globals())
_follow()
"""


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def steps_of(page):
    steps = []
    for fence in (token for token in tokens_of(page) if token.type == "fence"):
        language, *marks = fence.info.split() or [""]
        file = next((mark.removeprefix("file=") for mark in marks if mark.startswith("file=")), None)
        if "no-run" not in marks and (file or language in ("python", "sh")):
            steps.append((fence.map[0] + 1, language, file, fence.content))
    return steps


@pytest.fixture(scope="module")
def toys(tmp_path_factory):
    """recordings/WORD/*.wav, corpus.tsv, test.tsv and noise.wav, in the words up, down, flat and zwölf."""
    folder, rng = tmp_path_factory.mktemp("toys"), np.random.default_rng(0)
    for word in GLIDES:
        (folder / "recordings" / word).mkdir(parents=True)
        for take in range(6):
            soundfile.write(folder / "recordings" / word / f"{take}.wav", say([word], rng)[0], RATE)
    for seed, (name, count) in enumerate([("corpus", 20), ("test", 10)]):
        (audio := folder / "audio" / name).mkdir(parents=True)
        manifest = write_corpus(audio, count, seed)
        rows = re.sub(r"\d+\.wav", rf"audio/{name}/\g<0>", manifest.read_text(encoding="utf-8"))
        (folder / f"{name}.tsv").write_text(rows, encoding="utf-8")
        manifest.unlink()
    soundfile.write(folder / "noise.wav", rng.normal(0, 0.03, 5 * RATE), RATE)
    return folder


def follow(page, folder):
    """Run a page in `folder`. Its pip is offline, and installs only beside that folder."""
    commands, site = folder.with_name("bin"), folder.with_name("site")
    for made in (folder, commands, site):
        made.mkdir(exist_ok=True)
    for name, module in {
        "python": "",
        "pynoise": "-m pynoise",
        "pip": "-m pip",
        "pytest": "-m pytest",
    }.items():
        (commands / name).write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {module} "$@"\n')
        (commands / name).chmod(0o755)
    environment = os.environ | {
        "PATH": f"{commands}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")])),
        "PIP_TARGET": str(site),
        "PIP_UPGRADE": "1",
        "PIP_NO_DEPS": "1",
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one backwards: 0 turns isolation off
    }
    return subprocess.run(
        [sys.executable, "-c", READER],
        input=json.dumps([str(page), steps_of(page)]),
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=600,
    )


@pytest.mark.parametrize("page", [page for page in PAGES if steps_of(page)], ids=lambda page: page.name)
def test_the_examples_run(page, toys, tmp_path):
    done = follow(page, shutil.copytree(toys, tmp_path / "reader"))
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("language", "text", "works"),
    [("python", "1 / (x - 1)", False), ("sh", "false\ntrue", False), ("sh no-run", "false", True)],
)
def test_a_broken_example_is_noticed(tmp_path, language, text, works):
    (page := tmp_path / "page.md").write_text(f"```python\nx = 1\n```\n```{language}\n{text}\n```\n")
    done = follow(page, tmp_path / "reader")
    assert (done.returncode == 0, "NameError" in done.stdout) == (works, False)


def anchors_of(page):
    tokens = tokens_of(page)
    headings = (tokens[n + 1].content for n, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    target = page.parent / unquote(link.path) if link.path else page
    has_anchor = link.fragment and target.suffix == ".md"
    return target.exists() and (not has_anchor or unquote(link.fragment) in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    spans = (span for token in tokens_of(page) for span in token.children or ())
    links = (urlsplit(span.attrs.get("href") or span.attrs.get("src") or "") for span in spans)
    assert [link.geturl() for link in links if not link.scheme and not resolves(page, link)] == []


@pytest.fixture(scope="module")
def reference():
    return runpy.run_path(str(ROOT / ".ci" / "api_reference.py"))


def test_the_reference_is_up_to_date(reference):
    written = reference["PAGE"].read_text(encoding="utf-8")
    assert written == reference["page"](), "run: python .ci/api_reference.py"


def test_every_public_name_has_a_docstring(reference):
    assert reference["undocumented"]() == []
