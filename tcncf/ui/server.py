"""Starting the server, and the queue that lives as long as it does."""

import os
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import psutil
import streamlit.web.cli

from tcncf.charts import comparison
from tcncf.core.errors import UserError
from tcncf.core.paths import APP_FOLDER, home
from tcncf.studies import results
from tcncf.studies.statistics import Measure
from tcncf.training import defaults
from tcncf.ui.visitors import is_loopback
from tcncf.workspace import queue

FIRST_PORT = 8501


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    for work in (queue.serve, _warm_up):
        threading.Thread(target=work, daemon=True).start()
    yield


def _warm_up() -> None:
    """Plotly loads its parts on first use; better now than under the first click."""
    for study, _ in results.recorded_studies()[:1]:
        found = results.load(study)
        comparison.by_factors(found.table((10,), "sampled"), found.arms, Measure()).to_json()


def launch(host: str, port: int | None, browser: bool, names: list[str]) -> None:
    defaults.cores()  # a wrong TCNCF_CORES should end the command, not the queue's thread
    home().mkdir(parents=True, exist_ok=True)
    port = _free_port(host, [port] if port else list(range(FIRST_PORT, FIRST_PORT + 100)))
    # Only requests addressed to this machine are served, so that another site cannot pose as it.
    allowed = ["localhost", "127.0.0.1", "[::1]", *names, *([] if ":" in host else [host])]
    if not is_loopback(host):
        addresses = [entry for entries in psutil.net_if_addrs().values() for entry in entries]
        allowed += [entry.address for entry in addresses if entry.family == socket.AF_INET]
        allowed += [socket.gethostname(), f"{socket.gethostname()}.local"]
    has_screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    if browser and has_screen:
        threading.Thread(
            target=_open_when_ready, args=("localhost" if host == "0.0.0.0" else host, port), daemon=True
        ).start()
    options = [f"--server.address={host}", f"--server.port={port}", "--server.headless=true"]
    options += [f"--server.allowedHosts={name}" for name in allowed]
    streamlit.web.cli.main(["run", str(APP_FOLDER / "app.py"), *options], prog_name="streamlit")


def _free_port(host: str, ports: list[int]) -> int:
    for port in ports:
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
            return port
        except OSError as error:
            reason = error.strerror or str(error)
    raise UserError(f"The app cannot listen on {host}, port {ports[0]}: {reason.partition(' (')[0]}.")


def _open_when_ready(host: str, port: int) -> None:
    for _ in range(300):
        with suppress(OSError), socket.create_connection((host, port)):
            webbrowser.open(f"http://{f'[{host}]' if ':' in host else host}:{port}")
            return
        time.sleep(0.1)
