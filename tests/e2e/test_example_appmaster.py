"""The AppMaster in docs/examples, which knows only what docs/protocol.md says."""

import re
import subprocess
import sys
from pathlib import Path

from harness import TIMEOUT

EXAMPLE = Path(__file__).parents[2] / "docs/examples/appmaster.py"


def run_example(mr, *command):
    return subprocess.run([sys.executable, EXAMPLE, *command], env=mr.env, capture_output=True,
                          text=True, timeout=TIMEOUT)


def test_it_runs_three_containers_and_unregisters(mr):
    mr.start()
    result = run_example(mr, "sh", "-c", "echo ran in $CONTAINER_ID")
    assert result.returncode == 0, result.stdout + result.stderr
    application = result.stdout.split()[0]
    view = mr.view(application)
    assert (view["state"], view["final_status"]) == ("FINISHED", "SUCCEEDED")
    assert len(set(re.findall(r"ran in container_\S+", mr("logs", application).stdout))) == 3


def test_it_reports_containers_that_fail(mr):
    mr.start()
    result = run_example(mr, "sh", "-c", "exit 7")
    assert result.returncode == 1
    assert "FAILED exit statuses [7, 7, 7]" in result.stdout
