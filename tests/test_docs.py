"""The examples of the manual, run as a reader would: each page in order, in a folder of its own.

A fence with `file=NAME` is written to that file, `python` fences share one namespace, `sh` fences run
under `bash -e`, and a fence marked `no-run` is skipped. The folder is a copy of examples/data.
A fence marked `output` shows what the one before it prints; REFRESH_OUTPUT=1 rewrites it.
"""

import functools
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

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FOLDERS_MADE = ("loud", "noisy", "mixed", "mixtures", "multi", "sweep", "trial", "grids")
NEXT = "\f"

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
        print(end="\\f", flush=True)
_follow()
"""


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def fences_of(page):
    return [token for token in tokens_of(page) if token.type == "fence"]


def step_of(fence):
    language, *marks = fence.info.split() or [""]
    file = next((mark.removeprefix("file=") for mark in marks if mark.startswith("file=")), None)
    runs = "no-run" not in marks and (file or language in ("python", "sh"))
    return (fence.map[0] + 1, language, file, fence.content) if runs else None


def steps_of(page):
    return [*filter(None, map(step_of, fences_of(page)))]


def outputs_of(page, printed):
    """Each `output` fence, with what the step before it printed."""
    texts, text = iter(printed.split(NEXT)), ""
    for fence in fences_of(page):
        if step_of(fence):
            text = next(texts)
        elif fence.info.endswith(" output"):
            yield fence, text


def matches(shown, printed):
    """Times and scores move when a model is trained again, so any decimal number matches any other."""
    shown, printed = (" ".join(re.sub(r"-?\d+\.\d+", "0.0", text).split()) for text in (shown, printed))
    return bool(
        shown and re.fullmatch(".*".join(re.escape(part.strip()) for part in shown.split("...")), printed)
    )


def refresh(page, printed):
    lines = page.read_text(encoding="utf-8").splitlines(keepends=True)
    for fence, text in reversed([*outputs_of(page, printed)]):
        if "..." not in fence.content:
            lines[fence.map[0] + 1 : fence.map[1] - 1] = [
                f"{line.rstrip()}\n" for line in text.rstrip().splitlines()
            ]
    page.write_text("".join(lines), encoding="utf-8")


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
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if steps_of(page)], ids=lambda page: page.name)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path):
    made = shutil.ignore_patterns("*.model", *FOLDERS_MADE)  # by an earlier reader
    done = follow(page, shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=made) / "data")
    assert done.returncode == 0, done.stderr
    if os.environ.get("REFRESH_OUTPUT"):
        refresh(page, done.stdout)
    for fence, text in outputs_of(page, done.stdout):
        assert matches(fence.content, text), f"{page}:{fence.map[0] + 1} printed:\n{text}"


@pytest.mark.parametrize(
    ("shown", "same"),
    [("up  0.7\nend", True), ("up ...", True), ("down 0.25 end", False), ("up", False), ("", False)],
)
def test_an_output_that_differs_is_noticed(shown, same):
    assert matches(shown, "up\t0.25\nend\n") == same


@pytest.mark.parametrize(
    ("language", "text", "works"),
    [("python", "1 / (x - 1)", False), ("sh", "false\ntrue", False), ("sh no-run", "false", True)],
)
def test_a_broken_example_is_noticed(tmp_path, language, text, works):
    (page := tmp_path / "page.md").write_text(f"```python\nx = 1\n```\n```{language}\n{text}\n```\n")
    done = follow(page, tmp_path / "reader")
    assert (done.returncode == 0, "NameError" in done.stderr) == (works, False)


@functools.cache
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


def test_only_contributors_are_told_of_the_data_beside_the_checkout():
    assert [page.name for page in PAGES if "../shared" in page.read_text(encoding="utf-8")] == [
        "contributing.md"
    ]


@pytest.fixture(scope="module")
def reference():
    return runpy.run_path(str(ROOT / ".ci" / "api_reference.py"))


def test_the_reference_is_up_to_date(reference):
    written = reference["PAGE"].read_text(encoding="utf-8")
    assert written == reference["page"](), "run: python .ci/api_reference.py"


def test_every_public_name_has_a_docstring(reference):
    assert reference["undocumented"]() == []
