"""Write NOTICE-CRATES: the licences of the crates that the compiled core links, on any platform.

Run it after Cargo.lock changes. With --check it only says whether the file is up to date.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
OUTPUT = ROOT / "NOTICE-CRATES"
INTRODUCTION = """\
The compiled core, pynoise/_core, links the crates below and Rust's standard library (MIT OR Apache-2.0,
copyright The Rust Project Contributors). Their notices follow the list. The text of the Apache License 2.0
is in LICENSE. .ci/crate_notices.py writes this file from Cargo.lock.
"""
_NOTICE_FILE = re.compile(r"(licen[cs]e|copying|copyright|notice)(?!.*(apache|\.rs$))", re.IGNORECASE)


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, encoding="utf-8")


def linked_crates() -> list[dict[str, Any]]:
    """Cargo's record of each. Macros, build scripts and tests leave no crate in the library."""
    options = ["--edges=normal,no-proc-macro", "--target=all", "--prefix=none"]
    linked = {tuple(line.split()[:2]) for line in cargo("tree", "-p=pynoise-bindings", *options).splitlines()}
    packages = json.loads(cargo("metadata", "--format-version=1"))["packages"]
    crates = (each for each in packages if each["source"] and (each["name"], f"v{each['version']}") in linked)
    return sorted(crates, key=lambda crate: (crate["name"], crate["version"]))


def notices_of(crate: dict[str, Any]) -> list[str]:
    """The crate's licence files, with those of code that it bundles. Failing those, its authors."""
    paths = sorted(Path(crate["manifest_path"]).parent.rglob("*"))
    texts = [path.read_text("utf-8") for path in paths if path.is_file() and _NOTICE_FILE.match(path.name)]
    authors = ", ".join(re.sub(r"\s*<.*>", "", author) for author in crate["authors"]) or "its authors"
    return texts or [f"By {authors}, under {crate['license']}. The crate ships no notice of its own."]


def document() -> str:
    crates = linked_crates()
    holders: dict[str, dict[str, None]] = defaultdict(dict)
    for crate in crates:
        for text in notices_of(crate):
            holders["\n".join(map(str.rstrip, text.strip("\n").splitlines()))][crate["name"]] = None
    listing = "".join(f"{crate['name']} {crate['version']}: {crate['license']}\n" for crate in crates)
    notices = (f"{'=' * 80}\n{', '.join(names)}\n\n{text}\n" for text, names in holders.items())
    return "\n".join([INTRODUCTION, listing, *notices])


if __name__ == "__main__":
    if "--check" not in sys.argv:
        OUTPUT.write_text(document(), "utf-8", newline="\n")
    elif OUTPUT.read_text("utf-8") != document():
        sys.exit(f"{OUTPUT.name} does not match Cargo.lock; run .ci/crate_notices.py")
