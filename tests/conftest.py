import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from browser import CHROMIUM, FLAGS, settled
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

from tcncf.core import plugins, registry
from tcncf.training import contract
from tcncf.training.contract import club_data, fitted  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

expect.set_options(timeout=120_000)

HOSTILE = "![x](nowhere.png) <img src=x> **b** :red[c] www.example.org a@example.org :smile:"
ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("TCNCF_HOME", str(tmp_path / "workspace"))
    monkeypatch.setenv("TCNCF_CORES", "2")
    return tmp_path / "workspace"


@pytest.fixture(autouse=True)
def forget_plugins():
    def forget():
        plugins._loaded.clear()
        for components in registry._registered.values():
            for name in [name for name, component in components.items() if not component.is_built_in]:
                del components[name]

    yield forget
    forget()


@pytest.fixture(scope="session")
def public_data():
    if not (folder := os.environ.get("TCNCF_TEST_DATA")):
        pytest.skip("set TCNCF_TEST_DATA to a folder with the MovieLens archives, which may not be passed on")
    return Path(folder)


def club_rows(*shape, **more):
    return contract.club_rows(*shape, **more).rename(columns={"seconds": "timestamp"})


def with_attributes(rows):
    return club_data(rows.rename(columns={"timestamp": "seconds"}))


@pytest.fixture(scope="session")
def clubs():
    return with_attributes(club_rows())


def run_command(*words, check=True):
    done = subprocess.run([sys.executable, "-m", "tcncf", *map(str, words)], capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr
    return done


@pytest.fixture
def command(monkeypatch, capsys):
    """The command line in this process: its JSON, or with `fails=True` its one line of error."""
    from tcncf.cli import main as cli

    def call(*words, fails=False):
        monkeypatch.setattr(sys, "argv", ["tcncf", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        out, err = capsys.readouterr()
        assert (ended.value.code or 0) == (2 if fails else 0), err
        return err.strip() if fails else json.loads(out) if "--json" in words else out

    return call


@pytest.fixture(scope="module")
def chromium():
    if not CHROMIUM:
        pytest.skip("no Chromium on PATH or in TCNCF_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def visit(chromium, tmp_path):
    """Opens an address as a new visitor. Afterwards, the server must have logged nothing but its greeting."""

    def open_page(url):
        page = chromium.new_context(viewport={"width": 1440, "height": 1100}).new_page()
        page.set_default_timeout(120_000)
        page.goto(url)
        settled(page)
        return page

    yield open_page
    for context in chromium.contexts:
        context.close()
    assert not re.search("(?i)traceback|warning|error|deprecat", (tmp_path / "server.log").read_text())


def cells(page):
    return page.locator('[data-testid="stDataFrame"] td')


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settled(page)
