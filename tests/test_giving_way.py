"""While other programs are busy, OpenMP has a second team of threads, and results stay the same."""

import subprocess
import sys
import threading

import psutil
import pytest
import torch
from browser import wait_for

import tcncf
from tcncf.models import giving_way, hardware

pytestmark = pytest.mark.skipif(not giving_way.CAN_GIVE_WAY, reason="other systems have another OpenMP")


@pytest.fixture
def others(monkeypatch):
    """Set `others["cores"]` to what other programs use."""
    use = {"cores": 0.0}
    monkeypatch.setattr(
        giving_way, "cores_that_others_use", lambda has_ended: 0 if has_ended.wait(0.01) else use["cores"]
    )
    return use


def threads():
    return {thread.id for thread in psutil.Process().threads()}


def test_a_second_team_lives_only_while_the_machine_is_busy(others):
    with hardware.training_mode(2):
        calm = threads()
        others["cores"] = 1.0
        wait_for(lambda: len(threads() - calm) >= 2)
        team = threads() - calm
        others["cores"] = 0.0
        wait_for(lambda: not team & threads())
        assert torch.get_num_threads() == 2


def test_a_busy_machine_changes_no_result_and_leaves_no_thread(clubs, others):
    before = set(threading.enumerate())
    calm = tcncf.train(clubs, epochs=2, threads=2).record
    others["cores"] = 1.0
    busy = tcncf.train(clubs, epochs=2, threads=2).record
    assert busy.test == calm.test and [epoch.loss for epoch in busy.history] == [epoch.loss for epoch in calm.history]
    assert not [thread for thread in set(threading.enumerate()) - before if "_watch" in thread.name]


def test_another_programs_work_is_seen():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other:
        try:
            wait_for(lambda: giving_way.cores_that_others_use(threading.Event()) > giving_way.NOISE)
        finally:
            other.kill()
    has_ended = threading.Event()
    has_ended.set()
    assert giving_way.cores_that_others_use(has_ended) == 0
