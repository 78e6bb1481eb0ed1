"""The figures, as Markdown."""

import os
import platform
import re
import time
from dataclasses import dataclass
from pathlib import Path

from commands import CORES, run

QUIET_SHARE = 0.2  # of the CPUs, which other work may take without remark


def verdict(is_met):
    return "yes" if is_met else "**no**"


def time_text(seconds):
    if seconds is None:
        return "-"
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


@dataclass
class Race:
    work: str
    seconds: dict  # by the side's name
    target: float  # times the rival's speed
    rival: str

    def cells(self, sides):
        times = [time_text(self.seconds.get(side)) for side in sides]
        if self.rival not in self.seconds:
            return [self.work, *times, "-", f"{self.target}x", "-"]
        ratio = self.seconds[self.rival] / self.seconds["Bobbin"]
        return [self.work, *times, f"{ratio:.2f}x {self.rival}", f"{self.target}x",
                verdict(ratio >= self.target)]


@dataclass
class Limit:
    work: str
    value: float
    limit: float
    unit: str
    detail: str = ""

    def cells(self):
        result = f"{self.value:.2f}{self.unit}" + (f" ({self.detail})" if self.detail else "")
        return [self.work, result, f"under {self.limit}{self.unit}",
                verdict(self.value < self.limit)]


class Floor(Limit):
    def cells(self):
        value = f"{self.value:,.0f}" if self.value >= 10 else f"{self.value:.2f}"
        result = value + self.unit + (f" ({self.detail})" if self.detail else "")
        return [self.work, result, f"at least {self.limit:,}", verdict(self.value >= self.limit)]


@dataclass
class Figure:
    """A measurement with no target."""
    work: str
    result: str

    def cells(self):
        return [self.work, self.result, "-", "-"]


def table(header, rows):
    lines = [f"| {' | '.join(cells)} |" for cells in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) if rows else ""


def describe_machine(folder):
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    file_system = run(["df", "--output=fstype", folder]).stdout.split()[-1]
    return (f"{CORES} cores of {model[1] if model else platform.machine()}, "
            f"{memory / 2**30:.0f} GiB of memory, Linux {platform.release()}, {file_system}")


def busy_share():
    """Of all CPUs, over the next half second."""
    def ticks():
        counts = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
        return sum(counts), counts[3] + counts[4]
    total, idle = ticks()
    time.sleep(0.5)
    later_total, later_idle = ticks()
    return 1 - (later_idle - idle) / (later_total - total)


class Report:
    def __init__(self, setup):
        """Needs the cluster to be up."""
        self.sides = [setup.bobbin.name, *(peer.name for peer in setup.peers if peer.jobs)]
        self.rows = []
        self.failures = []
        self.disturbance = 0
        self.conditions = "\n".join([
            f"- Machine: {describe_machine(setup.data.folder)}",
            f"- Bobbin: {setup.bobbin.settings['mapreduce.job.reduces']} reducers, limits enforced "
            f"by {setup.bobbin.status()['nodemanagers'][0]['enforcement']}",
            f"- Peers: {', '.join(f'{peer.name} {peer.version}' for peer in setup.peers)}",
            f"- Repeats: {setup.repeats}",
        ])

    def look_for_other_work(self):
        self.disturbance = max(self.disturbance, busy_share())

    def markdown(self):
        races = [row.cells(self.sides) for row in self.rows if isinstance(row, Race)]
        limits = [row.cells() for row in self.rows if not isinstance(row, Race)]
        blocks = [
            table(["Work", *self.sides, "Speed", "Target", "Met"], races),
            table(["Measurement", "Result", "Target", "Met"], limits),
            self.conditions,
            self.disturbance > QUIET_SHARE
            and f"**Other work took up to {self.disturbance:.0%} of the CPUs between benchmarks. "
                "That slows every side, and can favour Bobbin, whose containers each get a share "
                "of their own. Do not rely on these times.**",
            self.failures and f"**Failed: {', '.join(self.failures)}**",
        ]
        return "\n\n".join(filter(None, blocks))
