"""launcher.py FILE CORES COMMAND... runs it, and writes its seconds, CPU seconds and peak bytes to the file.

A child's peak memory starts from its parent's, so the parent must be a process as small as this one.
"""

import os
import sys
import time

report, cores, *command = sys.argv[1:]
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-int(cores) :])
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
with open(report, "w") as file:  # noqa: PTH123
    print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
