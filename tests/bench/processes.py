"""What /proc says about a running process."""

import os
import re
from pathlib import Path


def number_in(path, field):
    return int(re.search(rf"^{field}:\s+(\d+)", path.read_text(), re.MULTILINE)[1])


def memory_mib(pid, field):
    """`field` is Pss or Rss."""
    return number_in(Path(f"/proc/{pid}/smaps_rollup"), field) / 1024


def peak_memory_mib(pid):
    return number_in(Path(f"/proc/{pid}/status"), "VmHWM") / 1024


def tree_cpu_seconds(pid):
    """Of it and all its descendants, ended or not."""
    while True:
        try:
            members = [pid, *descendants(pid)]
            stats = [Path(f"/proc/{each}/stat").read_text() for each in members]
            if members == [pid, *descendants(pid)]:
                break
        except OSError:  # one ended while it was being looked at
            os.kill(pid, 0)
    ticks = sum(int(field) for stat in stats for field in stat.rpartition(")")[2].split()[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def wake_ups(pid):
    return sum(number_in(status, "voluntary_ctxt_switches")
               for status in Path(f"/proc/{pid}/task").glob("*/status"))


def descendants(pid):
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, children.read_text().split()):
            yield child
            yield from descendants(child)


def program_name(pid):
    return Path(f"/proc/{pid}/exe").readlink().name
