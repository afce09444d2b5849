"""The hardware and software that the figures belong to."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from bench import Bench
from tables import Table


def machine(bench: Bench) -> Table:
    processor = Path("/proc/cpuinfo").read_text()
    names = re.findall(r"model name\s*: (.*)", processor)
    vectors = [flag for flag in ("avx512f", "avx2", "asimd") if flag in processor.split()]
    facts = {
        "processor": f"{names[0] if names else platform.machine()} ({', '.join(vectors)})",
        "cores": str(len(os.sched_getaffinity(0))),
        "memory": f"{os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGE_SIZE') / 1e9:.0f} GB",
        "load before the run": f"{os.getloadavg()[0]:.2f}",
        "system": f"{platform.system()} {platform.release()}",
        "versions": f"pynoise {version('pynoise-asr')}, Python {platform.python_version()}, "
        f"NumPy {version('numpy')}",
        "runs for each median": str(bench.repeats),
    }
    return Table([{"part": name, "value": value} for name, value in facts.items()])
