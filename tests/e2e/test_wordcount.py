"""Word count, through all eight steps."""

import random
import re
from collections import Counter
from pathlib import Path

import pytest

from harness import counters, parts


def write_input(files=3, words=20000):
    chance = random.Random(1)
    Path("in").mkdir()
    for number in range(files):
        text = "".join(f"w{int(chance.paretovariate(0.5))}é"[:chance.randint(2, 30)]
                       + chance.choice(" \t\n") for _ in range(words))
        Path(f"in/{number}.txt").write_text(text)
    return Counter(word for path in Path("in").iterdir() for word in path.read_bytes().split())


def as_lines(counts):
    return [b"%s\t%d" % item for item in sorted(counts.items())]


def test_shows_the_eight_steps_and_counts_right(mr):
    expected = write_input()
    result = mr("jar", "examples", "wordcount", "--verbose", "in", "out")

    assert re.findall(r"^step (\d)/8 ", result.stderr, re.M) == list("12345678")
    assert "local cluster at http://127.0.0.1:" in result.stderr
    assert result.stdout == ""
    assert sorted(path.name for path in Path("out").iterdir()) == ["_SUCCESS", "part-r-00000"]
    assert parts("out")[0].splitlines() == as_lines(expected)
    assert counters(result)["Map output records"] == sum(expected.values())
    assert counters(result)["Reduce output records"] == len(expected)


@pytest.mark.parametrize("reducers", [1, 4])
def test_three_nodes_shuffle_over_http(mr, reducers):
    expected = write_input()
    mr.start(nodes=3)
    result = mr("jar", "examples", "wordcount", f"-Dmapreduce.job.reduces={reducers}",
                "-Dmapreduce.input.fileinputformat.split.maxsize=16k", "in", "out")

    output = parts("out")
    assert len(output) == reducers
    assert sorted(b"".join(output).splitlines()) == sorted(as_lines(expected))
    assert counters(result)["Launched map tasks"] > 3
    [application] = mr.json("application", "list", "--all")
    assert len(mr.view(application["id"])["nodes"]) == 3


def test_empty_input_gives_empty_output(mr):
    Path("in").mkdir()
    mr("jar", "examples", "wordcount", "in", "out")
    assert parts("out") == [b""]
