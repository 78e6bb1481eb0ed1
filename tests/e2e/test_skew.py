"""The summary names what held a job up, and only then."""

import re
from pathlib import Path

import pytest

from harness import counters

REDUCERS = "-Dmapreduce.job.reduces=4"
SUM = f"awk -f {Path(__file__).parents[1]}/bench/scripts/sum.awk"


def write_digits(hot=91000, others=1000):
    Path("in").write_text("5\t1\n" * hot + "".join(f"{d}\t1\n" for d in "012346789") * others)


def skew(result):
    return result.stderr.partition("\nSkew: ")[2]


def stream(mr, *options):
    return mr("streaming", "-input", "in", "-output", "out", REDUCERS, *options)


@pytest.mark.parametrize("options", [
    [], ["-numReduceTasks", 1],
    ["-Dmapred.output.key.comparator.class=KeyFieldBasedComparator",
     "-Dmapred.text.key.comparator.options=-nr"]])
def test_a_hot_key_is_named(mr, options):
    write_digits()
    assert re.match(r'the hot key "5" had 91% .*\(91000 of 100000\).*\n  Add a combiner.* salt ',
                    skew(stream(mr, *options)))


def test_a_hot_key_of_a_job_in_c(mr):
    Path("in").write_text("".join(f"7 {n}\n" for n in range(60000)) + "1 1\n2 2\n")
    assert 'hot key "7"' in skew(mr("jar", "examples", "pairs", REDUCERS, "in", "out"))


def test_a_combiner_that_does_not_help_is_not_the_advice(mr):
    write_digits()
    assert "combiner did not shrink" in skew(stream(mr, "-combiner", "cat"))


def test_fewer_records_count_if_they_are_slow(mr):
    write_digits(hot=2000, others=0)
    assert 'hot key "5"' in skew(stream(mr, "-reducer", "sleep 1.1"))


def test_a_hot_partition_is_named(mr):
    Path("in").write_text("".join(f"day1\t{n}\tx\n" for n in range(60000)) + "day2\t0\tx\n")
    result = stream(mr, "-partitioner", "KeyFieldBasedPartitioner",
                    "-Dstream.num.map.output.key.fields=2", "-Dnum.key.fields.for.partition=1")
    [hot] = [n for n in range(4) if b"day1" in Path(f"out/part-0000{n}").read_bytes()]
    assert re.match(f"the hot partition {hot} of 4 .*\n  Try another", skew(result))


def test_with_a_combiner_a_hot_key_costs_nothing(mr):
    write_digits()
    for result in (stream(mr, "-combiner", SUM, "-reducer", SUM),
                   mr("jar", "examples", "wordcount", REDUCERS, "in", "counts")):
        counted = counters(result)
        assert counted["Reduce input records"] <= 10 * counted["Launched map tasks"]
        assert not skew(result)


@pytest.mark.parametrize("text", ["".join(f"{n}\n" for n in range(300000)), "5\n" * 900 + "6\n"],
                         ids=["even", "small"])
def test_nothing_is_said_of_an_even_job_or_a_small_one(mr, text):
    Path("in").write_text(text)
    assert not skew(stream(mr))
