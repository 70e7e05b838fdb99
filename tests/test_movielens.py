import hashlib
import io
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from browser import free_port

import tcncf
from tcncf.data import download
from tcncf.data.splits import split_of

EDITIONS = {
    "1m": {
        "ratings.dat": "1::10::5::900\n2::10::3::901\n2::11::4::902\n",
        "movies.dat": '10::Café: A Story (1999)::Drama|War\n11::"Quoted" (2000)::Drama\n',
        "users.dat": "1::F::25::12::00000\n2::F::56::12::11111\n",
    },
    "100k": {
        "u.data": "1\t10\t5\t900\n2\t10\t3\t901\n2\t11\t4\t902\n",
        "u.item": "".join(f"{n}|Café: A Story (1999)||||{'0|' * 8}1{'|0' * 10}\n" for n in (10, 11)),
        "u.user": "1|25|F|writer|00000\n2|56|F|writer|11111\n",
    },
    "csv": {
        "ratings.csv": "userId,movieId,rating,timestamp\n1,10,5,900\n2,10,3,901\n2,11,4,902\n",
        "movies.csv": 'movieId,title,genres\n10,Café: A Story (1999),Drama|War\n11,"Other, The",Drama\n',
    },
}


# Stored runs and recorded studies name their data by these.
RELEASED_KEYS = {
    "sample": "8437b425782246d1",
    "synthetic": "b2d0ee0a9371e159",
    "ml-1m": "89d54957c902501a",
    "ml-100k": "339b1c3a95833a3a",
    "ml-latest-small": "dd1b179213d6db5d",
    "lastfm-2k": "a8e4e3609be8ba1b",
}


def archive_of(edition):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in EDITIONS[edition].items():
            archive.writestr(f"films/{name}", text.encode("utf-8" if edition == "csv" else "latin-1"))
    return content.getvalue()


@pytest.mark.parametrize("edition", EDITIONS)
def test_each_layout_from_a_zip_or_a_folder(edition, tmp_path):
    (tmp_path / "films.zip").write_bytes(archive_of(edition))
    zipfile.ZipFile(tmp_path / "films.zip").extractall(tmp_path)
    data = tcncf.load(tmp_path / "films.zip")
    assert (len(data), data.items.titles[0], list(data.seconds)) == (3, "Café: A Story (1999)", [900, 901, 902])
    assert data.items.table["genres"].iloc[1] == "Drama"
    assert ("gender" in data.users.table) == (edition != "csv")
    assert tcncf.load(tmp_path / "films").key == data.key


def test_a_given_split_is_kept(tmp_path):
    (tmp_path / "x.train.rating").write_text("0\t0\t5\t9\n0\t1\t5\t8\n1\t2\t5\t1\n1\t3\t5\t2\n")
    (tmp_path / "x.test.rating").write_text("0\t2\t5\t1\n1\t0\t5\t3\n")
    (tmp_path / "x.test.negative").write_text("(0,2)\t3\t2\n(1,0)\t1\t1\n")
    assert split_of(tcncf.load(tmp_path)).test.candidates.tolist() == [[2, 3, -1], [0, 1, -1]]


@pytest.mark.parametrize("name", ["sample", "synthetic"])
def test_built_in_data_keeps_its_key(name):
    assert tcncf.load(name).key == RELEASED_KEYS[name]


def test_the_shop():
    data = tcncf.load("shop")
    assert (len(data.users), len(data.items), len(data), data.items.titled) == (4339, 3665, 266_802, 3665)
    assert data.users.table["country"].mode()[0] == "United Kingdom" and "CC BY" in data.origin.credit


def test_double_colon_files_are_known_by_their_contents(tmp_path):
    (tmp_path / "a.txt").write_text("1::007::9::1400000000\n2::010::3::1400000001\n")
    (tmp_path / "b.txt").write_text("007::Île (2001)::Drama\n010::Œuvre (2002)::Drama\n", "utf-8")
    (tmp_path / "users.dat").write_text("1::5551\n2::5552\n")
    data = tcncf.load(tmp_path)
    assert list(data.items.titles) == ["Île (2001)", "Œuvre (2002)"] and data.users.attributes.empty


def test_the_sample():
    data = tcncf.load("sample")
    assert (len(data.users), len(data.items), len(data), data.items.titles[0]) == (
        671,
        9066,
        100_004,
        "Toy Story (1995)",
    )


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("ml-1m", (6040, 3706, 1_000_209)),
        ("ml-100k", (943, 1682, 100_000)),
        ("recbole-ml-100k", (943, 1682, 100_000)),
        ("ml-latest-small", (610, 9724, 100_836)),
        ("lastfm-2k", (1892, 17_632, 92_834)),
        ("movietweetings-100k", (16_554, 10_506, 100_000)),
        ("online-retail", (4339, 3665, 266_802)),
    ],
)
def test_the_real_archives(public_data, name, size):
    data = tcncf.load(public_data / f"{name}.zip")
    assert (len(data.users), len(data.items), len(data)) == size
    assert data.items.titled == len(data.items)
    assert data.key == RELEASED_KEYS.get(name, data.key)
    assert data.origin.rows == len(data) + sum(data.dropped.values())


@pytest.fixture
def served(tmp_path, monkeypatch):
    content = archive_of("1m")
    (tmp_path / "ml-1m.zip").write_bytes(content)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setitem(
            download.EDITIONS, "ml-1m", download.Edition("", len(content), hashlib.sha256(content).hexdigest())
        )
        yield tmp_path / "ml-1m.zip"
        server.shutdown()


def test_a_download_shows_progress_and_is_kept(served):
    reports = []
    assert len(tcncf.load("ml-1m", progress=lambda *report: reports.append(report))) == 3
    assert reports[-1] == ("Download", 1.0)
    served.unlink()
    assert len(tcncf.load("ml-1m")) == 3


@pytest.mark.parametrize("cause", ["wrong checksum", "answered 404", "could not be reached"])
def test_a_failed_download_says_why_and_what_to_do(served, workspace, monkeypatch, command, cause):
    served.write_bytes(b"other") if cause == "wrong checksum" else served.unlink()
    if cause == "could not be reached":
        monkeypatch.setattr(download, "BASE_URL", f"http://127.0.0.1:{free_port()}/")
    with pytest.raises(tcncf.UserError, match=f"{cause}.*tcncf data ml-1m.zip"):
        tcncf.load("ml-1m")
    assert not list((workspace / "downloads").iterdir())
    served.write_bytes(archive_of("1m"))
    command("data", served)
    assert len(tcncf.load("ml-1m")) == 3
