"""Exporting a run, and importing it."""

import io
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from conftest import club_rows

import tcncf
from tcncf import UserError, api
from tcncf.workspace import archive, datasets


@pytest.fixture
def run(clubs):
    return tcncf.train(clubs, "gmf", epochs=1)


@pytest.fixture
def move_house(tmp_path, monkeypatch):
    def move():
        monkeypatch.setenv("TCNCF_HOME", str(tmp_path / "elsewhere"))
        return tmp_path / "elsewhere"

    return move


def repacked(content, name, change):
    """With the file of this name changed, or left out where `change` gives None."""
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
        for entry in old.namelist():
            changed = change(old.read(entry)) if entry.endswith(name) else old.read(entry)
            if changed is not None:
                new.writestr(entry, changed)
    return packed.getvalue()


def cut(content):
    return content[:-20]


def lose(content):
    return None


HARMS = [
    ("model.safetensors", cut, "model.safetensors is damaged"),
    ("model.safetensors", lose, "weights are missing"),
    ("checkpoint.safetensors", cut, "checkpoint.safetensors is damaged"),
    ("ranks.parquet", cut, "ranks are missing or damaged"),
    ("interactions.parquet", cut, "data set is missing or damaged"),
    ("dataset.json", lose, "data set is missing or damaged"),
]


def test_a_run_that_is_not_whole_is_neither_exported_nor_imported(run, tmp_path, move_house):
    content = api.exported(run)
    for name, harm, reason in HARMS:
        (path,) = (folder / name for folder in (run.folder, run.data_folder) if (folder / name).exists())
        whole = path.read_bytes()
        path.unlink()
        if harmed := harm(whole):
            path.write_bytes(harmed)
        with pytest.raises(UserError, match=reason):
            tcncf.export_run(run, tmp_path / "run.zip")
        assert not (tmp_path / "run.zip").exists()
        path.write_bytes(whole)
    elsewhere = move_house()
    for name, harm, reason in HARMS:
        with pytest.raises(UserError, match=f"not a whole run.*{reason}"):
            tcncf.import_run(repacked(content, name, harm))
        assert not list(elsewhere.iterdir())


@pytest.mark.parametrize("name", ["run.json", "dataset.json"])
def test_an_archive_from_a_newer_release_says_so(run, move_house, name):
    content = repacked(api.exported(run), name, lambda text: json.dumps(json.loads(text) | {"format": 99}))
    move_house()
    with pytest.raises(UserError, match="newer TCNCF"):
        tcncf.import_run(content)


def test_an_exported_run_opens_in_another_workspace(run, tmp_path, move_house):
    content = io.BytesIO(api.exported(run))
    with zipfile.ZipFile(content, "a") as packed:
        for name in ("../outside.json", "data/../../../outside.json", f"runs/{run.id}/outside.py"):
            packed.writestr(name, "x")
    expected = tcncf.recommend(run, "u1")
    move_house()
    with pytest.raises(UserError, match="not a whole run"):
        tcncf.import_run(content.getvalue()[:5000])
    imported = tcncf.import_run(content.getvalue())
    assert tcncf.recommend(imported, "u1").equals(expected) and not list(tmp_path.rglob("outside*"))
    assert len(tcncf.resume(imported, more_epochs=1).history) == 2
    with pytest.raises(UserError, match="already here"):
        tcncf.import_run(content.getvalue())


def test_every_file_of_the_data_set_travels_and_repairs_a_damaged_copy(move_house):
    items = pd.DataFrame({"id": [*club_rows()["item"].unique(), "unsold"]})
    run = tcncf.train(tcncf.load(club_rows(), items=items.assign(title="Title of " + items["id"])), "popularity")
    content, names = api.exported(run), {path.name for path in run.data_folder.iterdir()}
    move_house()
    imported = tcncf.import_run(content)
    assert {path.name for path in imported.data_folder.iterdir()} == names
    (imported.data_folder / "users.parquet").write_bytes(b"")
    imported.delete()
    assert len(datasets.read(tcncf.import_run(content).data_folder).users) == 120


def test_a_file_over_the_limit_is_refused_unread(tmp_path, command, monkeypatch):
    with (tmp_path / "huge.zip").open("wb") as file:
        file.truncate(archive.MAX_BYTES + 1)
    monkeypatch.delattr(zipfile, "ZipFile")
    assert "may take 4 GB" in command("import", tmp_path / "huge.zip", fails=True)


def test_a_file_that_unpacks_to_over_the_limit_is_refused(monkeypatch):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("runs/a/run.json", bytes(10_000))
    monkeypatch.setattr(archive, "MAX_BYTES", 5_000)
    with pytest.raises(UserError, match="may take 4 GB"):
        tcncf.import_run(content.getvalue())


def test_paths_that_cannot_work_get_one_sentence(run, command, tmp_path):
    assert command("export", run.id, ".", fails=True) == "Error: . is a folder; give the name of the file to write."
    assert "there is no folder" in command("export", run.id, tmp_path / "missing/run.zip", fails=True)
    assert "No such file" in command("import", tmp_path, fails=True)


def test_an_exported_file_stands_for_its_run(run, tmp_path, move_house, command):
    file, expected = tcncf.export_run(run.id, str(tmp_path / "run.zip")), tcncf.recommend(run, "u1")
    move_house()
    assert tcncf.recommend(file, "u1").equals(expected) and tcncf.describe(str(file))["run"] == run.id
    assert expected["id"][0] in command("recommend", file, "--user", "u1")
    assert len(tcncf.resume(Path(file), more_epochs=3).history) == 4
    with pytest.raises(UserError, match="already here, with another model"):
        tcncf.recommend(file, "u1")
    with pytest.raises(UserError, match="There is no run"):
        api.open_run(str(file))
