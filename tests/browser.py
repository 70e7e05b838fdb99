"""A real server and a real Chromium, for the browser tests and for benchmarks/pages.py."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

CHROMIUM = os.environ.get("TCNCF_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


class Server(NamedTuple):
    url: str
    process: subprocess.Popen
    log: Path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(folder, *options, start=(sys.executable, "-m", "tcncf", "app", "--no-browser", "--port")):
    port, log = free_port(), Path(folder) / "server.log"
    with log.open("a") as output:
        process = subprocess.Popen([*start, str(port), *options], stdout=output, stderr=output, cwd=folder)
    try:
        wait_for(lambda: f":{port}" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield Server(f"http://127.0.0.1:{port}", process, log)
    finally:
        process.kill()
        process.wait()


def settled(page):
    """Wait until the page's script has run to its end."""
    page.locator("h1").wait_for()
    page.wait_for_timeout(150)
    page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]').wait_for()


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label).first
    box.scroll_into_view_if_needed()
    page.wait_for_timeout(200)  # a list that opens while the page still scrolls closes again
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).first.click()
    settled(page)


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    settled(page)


def assert_quiet(server):
    assert not re.search("(?i)traceback|warning|error|deprecat", server.log.read_text()), server.log.read_text()
