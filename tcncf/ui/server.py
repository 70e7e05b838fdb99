"""Starting the server, and the queue that lives as long as it does."""

import os
import socket
import sys
import threading
import time
import warnings
import webbrowser
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

import streamlit as st
import streamlit.web.cli

from tcncf import api
from tcncf.core.cores import cores
from tcncf.core.errors import UserError
from tcncf.core.paths import APP_FOLDER, home
from tcncf.ui import addresses

USUAL_PORTS = range(8501, 8601)
START_SECONDS = 60


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    # torch hides this while it is imported, with a filter that any other thread's catch_warnings can undo.
    warnings.filterwarnings("ignore", "Warning only once for all operators", UserWarning, "torch")
    for work in (api.serve_queue, _warm_up):
        threading.Thread(target=work, daemon=True).start()
    print(addresses.greeting(st.get_option("server.address"), st.get_option("server.port")), flush=True)
    yield


def _warm_up() -> None:
    """Plotly loads its parts on first use; better now than under the first click."""
    for study, _ in api.recorded_studies()[:1]:
        api.curves(study).to_json()


def launch(host: str, port: int | None, browser: bool, other_names: list[str]) -> None:
    cores()  # a wrong TCNCF_CORES should end the command, not the queue's thread
    home().mkdir(parents=True, exist_ok=True)
    host = host.strip("[]")
    names = addresses.names_to_answer(host, other_names)
    port = _free_port(host, [port] if port else USUAL_PORTS)
    if browser and _has_screen():
        threading.Thread(target=_open_when_ready, args=(addresses.local_name(host), port), daemon=True).start()
    options = [f"--server.address={host}", f"--server.port={port}", "--server.headless=true"]
    for name in names:
        options += [f"--server.allowedHosts={name}", f"--server.corsAllowedOrigins={addresses.url_of(name)}"]
    streamlit.web.cli.main(["run", str(APP_FOLDER / "app.py"), *options], prog_name="streamlit")


def _free_port(host: str, ports: Sequence[int]) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports:
        try:
            socket.create_server((host, port), family=family).close()
            return port
        except OSError as error:
            reason = error.strerror or str(error)
    raise UserError(f"The app cannot listen on {host}, port {ports[0]}: {reason.partition(' (')[0]}.")


def _has_screen() -> bool:
    return sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ


def _open_when_ready(host: str, port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((host, port)):
            webbrowser.open(addresses.url_of(host, port))
            return
        time.sleep(0.1)
