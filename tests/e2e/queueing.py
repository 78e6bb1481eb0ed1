"""What the tests of scheduling share."""

from pathlib import Path

from harness import wait_until

PREFIX = "yarn.scheduler.capacity."
MEMORY = "yarn.nodemanager.resource.memory-mb"
VCORES = "yarn.nodemanager.resource.cpu-vcores"
WARNING = "yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill"
HALVES = {"root.queues": "a,b", "root.a.capacity": 50, "root.b.capacity": 50}
UNTIL_GO = "until [ -e go ]; do sleep 0.02; done"


def write_queues(mr, settings):
    mr.write_site("capacity-scheduler.json", {PREFIX + key: settings[key] for key in settings})


def start(mr, queues=None, memory=16384, vcores=4, nodes=1, settings=None):
    write_queues(mr, queues or {})
    return mr.start(nodes, {MEMORY: memory, VCORES: vcores, WARNING: 200} | (settings or {}))


def hold(mr, name, *options):
    """Submits tasks that each add `NAME INDEX ATTEMPT` to a file, and then wait for `go`."""
    script = f"echo {name} $MR_TASK_INDEX $MR_TASK_ATTEMPT >> started; {UNTIL_GO}"
    return mr.detach("run", *options, "sh", "-c", script)


def started(name=None):
    lines = Path("started").read_text().splitlines() if Path("started").exists() else []
    return [line for line in lines if name in (None, line.split()[0])]


def await_started(name, count):
    wait_until(lambda: len(started(name)) >= count, f"{count} tasks of {name}")


def await_reason(mr, app, words):
    """Returns why it waits, once that has those words in it."""
    def reason():
        text = mr.view(app).get("pending", "")
        return words in text and text
    return wait_until(reason, f"{app} to wait for {words}")


def finish(mr, *apps):
    Path("go").touch()
    return mr("application", "wait", *apps)
