"""A shared app, reached as a class reaches it. Every address is on loopback, or in a namespace of our own."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
from browser import CHROMIUM, FLAGS, assert_quiet, free_port, listens, press, serving, settled, wait_for
from conftest import ROOT, cells, open_tab
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import tcncf
from tcncf.ui import addresses

# The app, in a process that logs and blocks any look-up or connection that it starts itself.
GUARD = """
import sys

def block(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.connect", "socket.sendto"):
        print("Error: the app called out:", event, arguments, flush=True)
        raise OSError("blocked")

sys.addaudithook(block)
from tcncf.cli.main import main
main()
"""
GUARDED_APP = (sys.executable, "-c", GUARD, "app", "--no-browser", "--port")


@contextmanager
def browsing(chromium, *flags, executable=CHROMIUM):
    """Like the `visit` fixture, in a browser of its own that goes straight to each address."""
    with chromium.browser_type.launch(executable_path=executable, args=[*FLAGS, "--no-proxy-server", *flags]) as own:

        def visit(url):
            page = own.new_page(viewport={"width": 1440, "height": 1100})
            page.set_default_timeout(120_000)
            page.goto(url)
            settled(page)
            return page

        yield visit


def is_let_in(server, host, origin, address="127.0.0.1"):
    with socket.create_connection((address, urlsplit(server.url).port)) as line:
        try:
            with connect(f"ws://{host}/_stcore/stream", sock=line, origin=origin):
                return True
        except InvalidStatus:
            return False


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("Class.test", "class.test"),
        ("class.test:8080", "class.test"),
        ("https://class.test/", "class.test"),
        ("fd00::2", "fd00::2"),
        ("[fd00::2]:80", "fd00::2"),
    ],
)
def test_a_name_is_taken_with_or_without_its_port(given, name):
    assert addresses.names_to_answer("127.0.0.1", [given]) == [*addresses.LOOPBACK, name]


def test_what_is_no_name_is_refused(command):
    assert "neither a host's name" in command("app", "--allow-host", ":80", fails=True)


def test_only_our_own_pages_are_let_in_and_nobody_outside_is_asked(tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with serving(tmp_path, "--host", "::1", "--allow-host", "class.test:8080", start=GUARDED_APP) as server:
        own = f"[::1]:{urlsplit(server.url).port}"
        assert f"running at http://{own}" in server.log.read_text()
        assert is_let_in(server, own, f"http://{own}", "::1")
        assert is_let_in(server, "class.test", "http://class.test:8080", "::1")
        assert not is_let_in(server, own, "http://elsewhere.test", "::1")
        assert not is_let_in(server, own, "null", "::1")
        assert_quiet(server)
        assert not is_let_in(server, "elsewhere.test", "http://elsewhere.test", "::1")
        assert "called out" not in server.log.read_text()


@pytest.fixture
def classroom():
    """Two network namespaces joined by a cable, and to nothing else: the command prefixes that enter them."""
    if not shutil.which("ip"):
        pytest.skip("no `ip` on PATH; it is in Debian's iproute2")
    teacher, student = f"tcncf-teacher-{os.getpid()}", f"tcncf-student-{os.getpid()}"

    def ip(words):
        subprocess.run(["ip", *words.split()], check=True, capture_output=True)

    with ExitStack() as cleanup:
        try:
            for name in (teacher, student):
                ip(f"netns add {name}")
                cleanup.callback(ip, f"netns delete {name}")
            ip(f"-n {teacher} link add wlan0 type veth peer name wlan0 netns {student}")
        except subprocess.CalledProcessError as error:
            pytest.skip(f"network namespaces cannot be made here: {error.stderr.decode().strip()}")
        for number, name in enumerate((teacher, student), 1):
            ip(f"-n {name} address add 10.77.0.{number}/24 dev wlan0")
            ip(f"-n {name} link set wlan0 up")
            ip(f"-n {name} link set lo up")
        yield ("ip", "netns", "exec", teacher), ("ip", "netns", "exec", student)


def test_a_student_on_another_machine_trains_at_the_printed_address(chromium, classroom, tmp_path):
    at_teachers, at_students = classroom
    students_browser = tmp_path / "chromium"
    students_browser.write_text(f'#!/bin/sh\nexec {" ".join(at_students)} {CHROMIUM} "$@"')
    students_browser.chmod(0o755)
    with (
        serving(tmp_path, "--host", "0.0.0.0", start=(*at_teachers, *GUARDED_APP)) as server,
        browsing(chromium, executable=students_browser) as visit,
    ):
        (address,) = re.findall(r"(http://\S+)  \(wlan0\)", server.log.read_text())
        assert urlsplit(address).hostname == "10.77.0.1"
        page = visit(f"{address}/train?data=synthetic&model=popularity")
        press(page, "Start training")
        expect(page.get_by_text("Test, full").first).to_be_visible()
        assert tcncf.runs()[0].record.owner
        assert_quiet(server)


@contextmanager
def nginx(folder, server):
    """With the block that docs/sharing.md gives. Yields its port."""
    block = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/sharing.md").read_text("utf-8"), re.DOTALL)[1]
    port = free_port()
    scratch = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {scratch}
            server {{ listen 127.0.0.1:{port}; {block.replace("http://127.0.0.1:8501", server.url)} }}
        }}"""
    )
    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"]) as process:
        try:
            wait_for(lambda: listens(port) or process.poll() is not None)
            assert process.poll() is None, (folder / "nginx.log").read_text()
            yield port
        finally:
            process.kill()


@pytest.mark.skipif(not shutil.which("nginx"), reason="no nginx on PATH; it is in Debian's nginx-light")
def test_behind_a_reverse_proxy_two_visitors_train_at_once(chromium, tmp_path, monkeypatch):
    monkeypatch.setenv("TCNCF_CORES", "3")
    with (
        serving(tmp_path, "--allow-host", "classroom.test", start=GUARDED_APP) as server,
        nginx(tmp_path, server) as port,
        browsing(chromium, "--host-resolver-rules=MAP classroom.test 127.0.0.1") as visit,
    ):
        link = f"http://classroom.test:{port}/train?data=synthetic&model=gmf&epochs=1000&patience=0"
        pages = [visit(link), visit(link)]
        for page in pages:
            press(page, "Start training")
        wait_for(lambda: [(run.status, bool(run.record.history)) for run in tcncf.runs()] == [("running", True)] * 2)
        assert len({run.record.owner for run in tcncf.runs()}) == 2
        press(pages[0], "Stop")
        wait_for(lambda: [run.status for run in tcncf.runs()] == ["running", "stopped"])
        assert_quiet(server)


def test_on_a_shared_app_visitors_keep_to_their_own(visit, tmp_path):
    def tick_first_run(page):
        page.get_by_role("link", name="Runs").click()
        expect(cells(page).first).to_be_attached()
        settled(page)
        page.locator('[data-testid="stDataFrame"]').first.click(position={"x": 16, "y": 52})
        return page.get_by_role("button", name="Delete")

    with serving(tmp_path, "--allow-host", "classroom.test") as server:
        first = visit(f"{server.url}/train?data=synthetic&epochs=1000&patience=0")
        press(first, "Start training")
        expect(first.get_by_text(re.compile(r"Epoch \d+ of 1000"))).to_be_visible()
        second = visit(f"{server.url}/train?data=synthetic&model=ease")
        press(second, "Start training")
        expect(second.get_by_text("Number 1 in the queue")).to_be_visible()
        stranger = visit(first.url)
        expect(stranger.get_by_text(re.compile(r"Epoch \d+ of 1000"))).to_be_visible()
        assert stranger.get_by_role("button", name="Stop").count() == 0
        first.reload()
        press(first, "Stop")
        expect(second.get_by_text("Test, sampled")).to_be_visible()

        expect(tick_first_run(first)).to_be_disabled()
        first.get_by_text("Mine", exact=True).click()
        expect(first.get_by_text("1 of 2 runs shown")).to_be_visible()
        expect(cells(first).filter(has_text=tcncf.runs()[1].id)).to_be_attached()
        tick_first_run(second).click()
        press(second, "Yes, delete")
        wait_for(lambda: [run.record.settings.model for run in tcncf.runs()] == ["tcncf"])
        second.goto(f"{server.url}/data")
        open_tab(second, "Upload")
        expect(second.get_by_text("Interactions", exact=True)).to_be_visible()
        assert second.get_by_text("path on this computer").count() == 0
