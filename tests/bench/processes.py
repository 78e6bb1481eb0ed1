"""What /proc says about a running process."""

import re
from pathlib import Path


def number_in(path, field):
    return int(re.search(rf"^{field}:\s+(\d+)", path.read_text(), re.MULTILINE)[1])


def memory_mib(pid, field):
    """`field` is Pss or Rss."""
    return number_in(Path(f"/proc/{pid}/smaps_rollup"), field) / 1024


def peak_memory_mib(pid):
    return number_in(Path(f"/proc/{pid}/status"), "VmHWM") / 1024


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
