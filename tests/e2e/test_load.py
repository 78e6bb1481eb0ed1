"""The daemons, with more connections or containers than is comfortable."""

import resource
import socket
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

from harness import application_id, call, wait_until


def test_a_daemon_out_of_descriptors_says_so_calmly_and_recovers(mr):
    status = mr.start()
    rm, url = status["resourcemanager"], urlsplit(status["url"])
    resource.prlimit(rm["pid"], resource.RLIMIT_NOFILE, (40, 40))
    log = Path(rm["log"])
    with ExitStack() as connections:
        for _ in range(40):
            connections.enter_context(socket.create_connection((url.hostname, url.port)))
        wait_until(lambda: log.read_text().count("ulimit -n") >= 2, "a second warning")
    assert log.read_text().count("accept") < 30
    assert call(f"{status['url']}/ws/v1/cluster")[0] == 401


def test_a_long_array_prints_each_line_once(mr):
    mr.start(nodes=2)
    result = mr("run", "-n", 200, "--memory", 128, "--", "printenv", "MR_TASK_INDEX")
    assert sorted(map(int, result.stdout.split())) == list(range(200))


def test_a_listing_of_logs_can_skip_containers(mr):
    application = application_id(mr("run", "-n", 4, "--", "true"))
    logs = f"http://{mr.status()['nodemanagers'][0]['id']}/v1/apps/{application}/logs"

    def numbers(query):
        _, body = call(f"{logs}?{query}", token=mr.token())
        return [int(container["id"][-6:]) for container in body["containers"]]

    assert numbers("attempt=1&skip=2-3,5") == [1, 4]
    assert numbers("attempt=2&skip=2-3,5") == [1, 2, 3, 4, 5]
    assert call(f"{logs}?attempt=1&skip=3-2", token=mr.token())[0] == 400
