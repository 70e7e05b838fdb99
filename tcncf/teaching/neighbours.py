"""Neighbourhood recommenders on a table small enough to work by hand."""

import numpy as np

USERS = ["A", "B", "C", "D", "E"]
FILMS = ["Alien", "Up", "Heat", "Cars", "Jaws", "Shrek"]
# A row for each user; 0 is no rating.
STARS = np.array(
    [
        [5, 0, 4, 0, 0, 1],
        [4, 0, 5, 0, 5, 0],
        [0, 5, 0, 4, 0, 5],
        [0, 1, 0, 5, 0, 4],
        [4, 0, 0, 1, 5, 0],
    ]
)
LIKED_STARS = 4


def choices(stars: np.ndarray, is_explicit: bool) -> np.ndarray:
    """1 where a rating counts: any rating at all, or under explicit feedback only a good one."""
    least = LIKED_STARS if is_explicit else 1
    return np.where(stars >= least, 1.0, 0.0)


def cosines(rows: np.ndarray) -> np.ndarray:
    """sim(a, b) = what both have / sqrt(what a has * what b has). An empty row is like no other."""
    in_common = rows @ rows.T
    counts = np.maximum(rows.sum(axis=1), 1)
    similarity = in_common / np.sqrt(np.outer(counts, counts))
    np.fill_diagonal(similarity, 0)  # nobody is their own neighbour
    return similarity


def by_users(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The users' similarities, and score(u, i) = sum over users v of sim(u, v) x[v, i]."""
    similarity = cosines(chosen)
    return similarity, similarity @ chosen


def by_items(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The films' similarities, and score(u, i) = sum over films j of x[u, j] sim(j, i)."""
    similarity = cosines(chosen.T)
    return similarity, chosen @ similarity
