"""Public data sets, each recognised by its file names: MovieLens, He et al.'s split and Last.fm."""

import csv
import io
from collections.abc import Callable
from dataclasses import replace

import chardet
import numpy as np
import pandas as pd
import pyarrow.csv

from tcncf.core.errors import UserError
from tcncf.core.paths import ASSETS
from tcncf.data.attributes import LIST_SEPARATOR
from tcncf.data.dataset import Dataset, build
from tcncf.data.readers.bundle import Bundle
from tcncf.data.readers.interpret import Tables
from tcncf.data.readers.tables import read_table

_RATINGS = ["user", "item", "rating", "seconds"]
_AGES = {1: "under 18", 18: "18-24", 25: "25-34", 35: "35-44", 45: "45-49", 50: "50-55", 56: "56+"}
_OCCUPATIONS = (
    "other, academic, artist, clerical, college student, customer service, health care, executive, farmer, "
    "homemaker, school student, lawyer, programmer, retired, sales, scientist, self-employed, technician, "
    "tradesman, unemployed, writer"
)
_GENRES_100K = (
    "unknown, Action, Adventure, Animation, Children's, Comedy, Crime, Documentary, Drama, Fantasy, "
    "Film-Noir, Horror, Musical, Mystery, Romance, Sci-Fi, Thriller, War, Western"
)


def sample() -> Tables:
    ratings = pd.read_parquet(ASSETS / "sample/ratings.parquet").set_axis(_RATINGS, axis=1)
    films = pd.read_parquet(ASSETS / "sample/movies.parquet").set_index("movieId")
    films["title"] += " (" + films["year"].astype("str") + ")"
    return Tables(ratings, None, films)


def shop() -> Dataset:
    purchases, customers, products = (
        pd.read_parquet(ASSETS / f"shop/{name}.parquet") for name in ("purchases", "customers", "products")
    )
    return build("shop", purchases, customers, products)


def reader_for(files: Bundle) -> Callable[[Bundle], Tables] | None:
    readers = {"ratings.dat": _movielens_dat, "u.data": _movielens_100k, "user_artists.dat": _lastfm}
    if files.find("ratings.csv") and files.find("movies.csv"):
        return _movielens_csv
    return next((reader for name, reader in readers.items() if files.find(name)), None)


def given_split(files: Bundle) -> Dataset:
    """He et al.'s three files. A test item listed among its own negatives is ignored there."""
    train, test = (_ratings(files.read(f"*.{part}.rating"), "\t") for part in ("train", "test"))
    data = build(files.name.removesuffix(".zip"), pd.concat([train, test]))
    lines = pd.read_csv(io.BytesIO(files.read("*.test.negative")), sep="\t", header=None, dtype=str)
    pairs = lines.pop(0).str.extract(r"\((.*),\s*(.*)\)")
    if sorted(map(tuple, pairs.fillna("").values)) != sorted(map(tuple, test[["user", "item"]].values)):
        raise UserError(f"In {files.name}, the .test.negative and .test.rating files list different pairs.")
    lines.insert(0, 0, pairs[1])
    candidates = data.items.ids.get_indexer(lines.to_numpy().ravel()).reshape(lines.shape)
    if ((candidates < 0) & lines.notna().to_numpy()).any() or pairs[0].duplicated().any():
        raise UserError(f"In {files.name}, the .test.negative file repeats a user or names an unrated item.")
    candidates[:, 1:][candidates[:, 1:] == candidates[:, :1]] = -1
    given = np.full((len(data.users), candidates.shape[1]), -1, np.int32)
    given[data.users.ids.get_indexer(pairs[0])] = candidates
    return replace(data, given_test=given)


def _ratings(content: bytes, separator: str) -> pd.DataFrame:
    return pyarrow.csv.read_csv(
        io.BytesIO(content),
        pyarrow.csv.ReadOptions(column_names=_RATINGS),
        pyarrow.csv.ParseOptions(delimiter=separator),
        pyarrow.csv.ConvertOptions(
            column_types=dict(zip(_RATINGS, ["string", "string", "double", "double"], strict=True))
        ),
    ).to_pandas()


def _described(content: bytes, separator: str, names: list[str], encoding: str = "latin-1") -> pd.DataFrame:
    return pd.read_csv(
        io.BytesIO(content), sep=separator, names=names, dtype={"id": str}, encoding=encoding, quoting=csv.QUOTE_NONE
    ).set_index("id")


def _movielens_dat(files: Bundle) -> Tables:
    def tabbed(name: str) -> bytes:
        return files.read(name).replace(b"::", b"\t")

    users = films = None
    if files.find("users.dat"):
        users = _described(tabbed("users.dat"), "\t", ["id", "gender", "age", "occupation", "zip"])
        occupations = dict(enumerate(_OCCUPATIONS.split(", ")))
        users = users.assign(age=users["age"].map(_AGES), occupation=users["occupation"].map(occupations))
        users = users.drop(columns="zip")
    if files.find("movies.dat"):
        films = _described(
            tabbed("movies.dat"), "\t", ["id", "title", "genres"], _latin_or_utf8(files.read("movies.dat"))
        )
    return Tables(_ratings(tabbed("ratings.dat"), "\t"), users, films)


def _movielens_100k(files: Bundle) -> Tables:
    users = films = None
    if files.find("u.user"):
        users = _described(files.read("u.user"), "|", ["id", "age", "gender", "occupation", "zip"])
        users = users.drop(columns="zip")
    if files.find("u.item"):
        genres = np.array(_GENRES_100K.split(", "))
        films = _described(files.read("u.item"), "|", ["id", "title", "released", "video", "url", *genres])
        listed = [LIST_SEPARATOR.join(genres[flags]) for flags in films[genres].to_numpy(bool)]
        films = films[["title"]].assign(genres=listed)
    return Tables(_ratings(files.read("u.data"), "\t"), users, films)


def _movielens_csv(files: Bundle) -> Tables:
    ratings, films = (read_table(name, files.read(name)) for name in ("ratings.csv", "movies.csv"))
    return Tables(ratings, None, films)


def _lastfm(files: Bundle) -> Tables:
    plays = pd.read_csv(io.BytesIO(files.read("user_artists.dat")), sep="\t")
    artists = _described(files.read("artists.dat").partition(b"\n")[2], "\t", ["id", "title", "a", "b"], "utf-8")
    return Tables(plays, None, artists[["title"]])


def _latin_or_utf8(content: bytes) -> str:
    return "utf-8" if chardet.detect(content)["encoding"] == "utf-8" else "latin-1"
