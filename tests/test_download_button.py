"""The Data page's download, from a server on loopback that stands in for GroupLens."""

import hashlib
import sys
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

from browser import serving
from conftest import club_rows, open_tab
from playwright.sync_api import expect

import tcncf
from tcncf.workspace import datasets

APP = """
from tcncf.cli.main import main
from tcncf.data import download

download.BASE_URL = "http://127.0.0.1:{port}/"
download.EDITIONS["ml-1m"] = download.Edition("MovieLens 1M", {size}, "{sha256}")
main()
"""


def test_the_button_downloads_reads_and_keeps_the_data(visit, tmp_path, monkeypatch):
    rows = club_rows()
    ratings = [f"{user[1:]}::{item[1:]}::5::{seconds}" for user, item, seconds in rows.itertuples(index=False)]
    movies = [f"{item[1:]}::Film {item} (1999)::Drama" for item in rows["item"].unique()]
    with zipfile.ZipFile(tmp_path / "ml-1m.zip", "w") as archive:
        archive.writestr("ml-1m/ratings.dat", "\n".join(ratings))
        archive.writestr("ml-1m/movies.dat", "\n".join(movies))
    content = (tmp_path / "ml-1m.zip").read_bytes()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as grouplens:
        threading.Thread(target=grouplens.serve_forever, args=(0.01,), daemon=True).start()
        app = APP.format(port=grouplens.server_port, size=len(content), sha256=hashlib.sha256(content).hexdigest())
        with serving(tmp_path, start=(sys.executable, "-c", app, "app", "--no-browser", "--port")) as server:
            page = visit(f"{server.url}/data")
            open_tab(page, "MovieLens")
            page.locator(".st-key-ml-1m button").click()
            expect(page.get_by_text(f"{len(rows):,}", exact=True)).to_be_visible()
        grouplens.shutdown()
    (stored,) = datasets.all_stored()
    assert tcncf.load(stored.key).items.titles[0].startswith("Film ")
