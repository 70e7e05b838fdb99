import json

import pandas as pd
import pytest

import tcncf
from tcncf import UserError, api
from tcncf.workspace import datasets

ROWS = pd.DataFrame({"user": list("aabb"), "item": list("wxyz")})


def with_new_items(*ids):
    return tcncf.load(ROWS, items=pd.DataFrame({"item": ["w", *ids], "title": ["W", *ids]}), name="toys")


def test_a_second_name_renames_nothing(command, tmp_path):
    for name in ("first", "second"):
        ROWS.to_csv(tmp_path / f"{name}.csv", index=False)
        said = command("data", tmp_path / f"{name}.csv")
    assert "Already stored as 'first'" in said
    assert [entry.name for entry in api.stored_data()] == ["first"]


def test_naming_and_renaming(command):
    data = api.save_data(ROWS, name="toys")
    assert api.rename_data(data, "games").name == tcncf.load(data.key).name == "games"
    command("data", "games", "--rename", "puzzles")
    assert tcncf.load("puzzles").key == data.key
    api.save_data(ROWS.head(3), name="other")
    for name, cause in (("other", "Another data set"), ("shop", "built-in"), (" ", "1 to 60")):
        with pytest.raises(UserError, match=cause):
            api.rename_data("puzzles", name)


@pytest.mark.parametrize("part", ["interactions.parquet", "items.parquet", "new_items.parquet", "dataset.json"])
def test_loading_the_file_again_repairs_it(part):
    key = api.save_data(with_new_items("n")).key
    datasets.load(key)
    file = datasets.folder_of(key) / part
    file.write_bytes(file.read_bytes()[:40])
    with pytest.raises(UserError, match="load its file again"):
        datasets.load(key)
    api.save_data(with_new_items("n"))
    assert (tcncf.load("toys").key, list(tcncf.load("toys").new_items.ids)) == (key, ["n"])


def test_a_newer_format_is_never_written_over():
    header = datasets.folder_of(api.save_data(ROWS).key) / "dataset.json"
    header.write_text('{"format": 99}')
    with pytest.raises(UserError, match="newer"):
        api.save_data(ROWS)
    assert header.read_text() == '{"format": 99}'


def test_format_1_opens_as_it_is():
    data = api.save_data(api.generate(api.Recipe(users=20, items=20)))
    file = datasets.folder_of(data.key) / "dataset.json"
    header = json.loads(file.read_text())
    file.write_text(json.dumps({"format": 1} | {name: header[name] for name in ("name", "size", "dropped")}))
    assert datasets.load(data.key).key == data.key and "generated" in repr(datasets.load(data.key))


def test_saving_again_adds_new_items():
    keys = {api.save_data(with_new_items(*ids)).key for ids in (["n"], [], ["o"])}
    assert list(datasets.load(*keys).new_items.ids) == ["n", "o"]


def test_the_origin_and_the_test_pairs_are_stored(tmp_path):
    ROWS.to_csv(tmp_path / "sample.csv", index=False)
    data = api.save_data(tcncf.load(tmp_path / "sample.csv", test=pd.DataFrame({"user": ["a"], "item": ["z"]})))
    stored = tcncf.load("my-sample")
    assert (stored.key, stored.origin, stored.origin.credit) == (data.key, data.origin, "")
    assert stored.in_test.tolist() == [False, False, True, False, False]
