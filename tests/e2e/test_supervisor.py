"""The process under which a launched server runs must leave nothing behind."""

import os
import select
import subprocess

import pytest

# A worker in a session of its own, as engines start them. It ends by itself if a test fails.
SERVER = "setsid sh -c 'echo $$; exec sleep 60' & wait"


@pytest.mark.parametrize("ending", ["shakedown is gone", "SIGTERM"])
def test_a_worker_that_left_its_session_is_stopped(binary, ending):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([binary, "supervise", SERVER], **pipes) as supervisor:
        worker = os.pidfd_open(int(supervisor.stdout.readline()))
        if ending == "SIGTERM":
            supervisor.terminate()
        else:
            supervisor.stdin.close()
        supervisor.wait(timeout=30)
    ended, _, _ = select.select([worker], [], [], 0)
    os.close(worker)
    assert ended


def test_the_servers_exit_status_is_passed_on(binary):
    with subprocess.Popen([binary, "supervise", "exit 3"], stdin=subprocess.PIPE) as supervisor:
        assert supervisor.wait(timeout=30) == 3
