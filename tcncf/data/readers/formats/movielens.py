"""MovieLens's two layouts without a header. Its later editions are ordinary CSV files."""

import numpy as np

from tcncf.data.attributes import LIST_SEPARATOR
from tcncf.data.readers.bundle import Bundle
from tcncf.data.readers.formats import fixed
from tcncf.data.readers.options import Reading
from tcncf.data.readers.table import Tables

AGES = {"1": "under 18", "18": "18-24", "25": "25-34", "35": "35-44", "45": "45-49", "50": "50-55", "56": "56+"}
OCCUPATIONS = (
    "other, academic, artist, clerical, college student, customer service, health care, executive, farmer, "
    "homemaker, school student, lawyer, programmer, retired, sales, scientist, self-employed, technician, "
    "tradesman, unemployed, writer"
)
GENRES_100K = (
    "unknown, Action, Adventure, Animation, Children's, Comedy, Crime, Documentary, Drama, Fantasy, "
    "Film-Noir, Horror, Musical, Mystery, Romance, Sci-Fi, Thriller, War, Western"
)
_CELL = "((?!::).)*"


def read_1m(files: Bundle, reading: Reading) -> Tables | None:
    """Also MovieLens 10M and MovieTweetings, whose users have no description."""
    ratings_file = files.holding(r"\d+::\d+::[\d.]+::\d+", "ratings.dat")
    films_file = files.holding(rf"\d+::{_CELL}::{_CELL}", "movies.dat")
    users_file = files.holding(rf"\d+::[FM]::\d+::\d+::{_CELL}", "users.dat")
    if not ratings_file or not (films_file or users_file):
        return None
    ratings = fixed.read(files.upload(ratings_file), "::", fixed.RATINGS, reading)
    users = films = None
    if films_file:
        films = fixed.read(files.upload(films_file), "::", ["id", "title", "genres"], reading)
    if users_file:
        users = fixed.read(files.upload(users_file), "::", ["id", "gender", "age", "occupation", "zip"], reading)
        occupations = {str(code): name for code, name in enumerate(OCCUPATIONS.split(", "))}
        users.cells = users.cells.drop(columns="zip").replace({"age": AGES, "occupation": occupations})
    elif files.find("users.dat"):
        ratings.notes.append("users.dat is not read, since it does not describe users as MovieLens does.")
    return Tables(ratings, users, films)


def read_100k(files: Bundle, reading: Reading) -> Tables | None:
    ratings_file = files.holding(r"\d+\t\d+\t\d\t\d+", "u.data")
    films_file = files.holding(r"\d+(\|[^|]*){4}(\|[01]){19}", "u.item")
    users_file = files.holding(r"\d+\|\d+\|[FM]\|[^|]*\|[^|]*", "u.user")
    if not ratings_file or not (films_file or users_file):
        return None
    users = films = None
    if films_file:
        genres = np.array(GENRES_100K.split(", "))
        films = fixed.read(files.upload(films_file), "|", ["id", "title", "shown", "video", "url", *genres], reading)
        listed = [LIST_SEPARATOR.join(genres[flags]) for flags in (films.cells[genres] == "1").to_numpy()]
        films.cells = films.cells[["id", "title"]].assign(genres=listed)
    if users_file:
        users = fixed.read(files.upload(users_file), "|", ["id", "age", "gender", "occupation", "zip"], reading)
        users.cells = users.cells.drop(columns="zip")
    return Tables(fixed.read(files.upload(ratings_file), "\t", fixed.RATINGS, reading), users, films)
