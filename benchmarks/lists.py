"""Whether a newcomer's lists make sense, and how soon lists come, as Markdown tables.

python benchmarks/lists.py picks sample --models tcncf,ease
python benchmarks/lists.py speed ML_1M --models tcncf,ease --epochs 2

`picks` uses only what the first release offered, so it measures that too, with PYTHONPATH set to a copy of it.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import typer
from measure import in_new_workspace

import tcncf

PICKS = 5
K = 10
MOST_POPULAR = 25
# A moderately known film is between these places in its genre, by popularity.
GENRE_PLACES = slice(10, 50)
LISTS_PER_GENRE = 5
MIN_GENRE_ITEMS = 50
NOT_GENRES = ["IMAX", "(no genres listed)"]
NEWCOMER_SHARE = 1 / 3
MAX_NEWCOMERS = 600
DRAWS_PER_NEWCOMER = 2
NEGATIVES = 100
TIMED_LISTS = 20

cli = typer.Typer(add_completion=False)


@cli.command()
def picks(source: str, models: str = "tcncf,ease", epochs: int = 0, seed: int = 0) -> None:
    """Lists from five films of one genre; and how well users who were not in training get their last item."""
    data = tcncf.load(source)
    rows = rows_of(data)
    users = rows["user"].unique()
    count = min(MAX_NEWCOMERS, round(NEWCOMER_SHARE * len(users)))
    is_newcomer = rows["user"].isin(np.random.default_rng(seed).choice(users, count, replace=False))
    print_row("Model", "In the genre", "Most popular", "HR@10 from five: sampled", "full", "From all: sampled")
    for model in models.split(","):
        in_genre, popular = _genre_counts(trained(data, model, epochs), data, seed)
        without_them = trained(with_rows(data, rows[~is_newcomer]), model, epochs)
        rates = _hit_rates(without_them, rows[is_newcomer], seed)
        print_row(model, f"{in_genre:.2f}", f"{popular:.2f}", *(f"{rate:.3f}" for rate in rates))


@cli.command()
def speed(source: str, models: str = "tcncf,ease", epochs: int = 0) -> None:
    """Processor time in milliseconds: the first list after loading, then the median and the slowest of the rest."""
    data = tcncf.load(source)
    random = np.random.default_rng(0)
    print_row("Model", "A user's list, with parts and reasons", "A newcomer's")
    for model in models.split(","):
        recommender = trained(data, model, epochs)
        users = random.choice(data.users.ids, TIMED_LISTS)
        liked = data.items.ids.to_numpy()[random.choice(data.item, (TIMED_LISTS, PICKS))]
        print_row(model, _times(recommender.for_user, users), _times(recommender.for_newcomer, liked))


def _genre_counts(recommender: Any, data: Any, seed: int) -> tuple[float, float]:
    by_popularity = data.items.ids[np.argsort(-np.bincount(data.item), kind="stable")]
    genres = data.items.table["genres"].str.get_dummies("|").drop(columns=NOT_GENRES, errors="ignore")
    random = np.random.default_rng(seed)
    in_genre, popular = [], []
    for _, has_genre in genres.loc[by_popularity].items():
        films = has_genre.index[has_genre == 1]
        if len(films) < MIN_GENRE_ITEMS:
            continue
        for _ in range(LISTS_PER_GENRE):
            listed = recommender.for_newcomer(random.choice(films[GENRE_PLACES], PICKS, replace=False)).top(K)["id"]
            in_genre.append(listed.isin(films).sum())
            popular.append(listed.isin(by_popularity[:MOST_POPULAR]).sum())
    return float(np.mean(in_genre)), float(np.mean(popular))


def _hit_rates(recommender: Any, rows: pd.DataFrame, seed: int) -> list[float]:
    """From five random items, among sampled negatives and among all; and from the whole history."""
    random = np.random.default_rng(seed)
    sampled, full, from_all = [], [], []
    known = recommender.data.items.ids
    for _, own in rows[rows["item"].isin(known)].groupby("user")["item"]:
        *earlier, last = known.get_indexer(own)
        if len(earlier) < PICKS:
            continue
        unseen = np.setdiff1d(np.arange(len(known)), [*earlier, last])
        negatives = random.choice(unseen, NEGATIVES, replace=False)
        for _ in range(DRAWS_PER_NEWCOMER):
            five = np.array(earlier)[np.sort(random.choice(len(earlier), PICKS, replace=False))]
            scores = recommender.for_newcomer(known[five]).scores
            sampled.append(np.sum(scores[negatives] >= scores[last]) < K)
            full.append(np.sum(scores[unseen] >= scores[last]) < K)
        scores = recommender.for_newcomer(known[earlier]).scores
        from_all.append(np.sum(scores[negatives] >= scores[last]) < K)
    return [float(np.mean(hits)) for hits in (sampled, full, from_all)]


def _times(rank: Callable[[Any], Any], people: np.ndarray) -> str:
    times = []
    for person in people:
        start = time.process_time()
        ranking = rank(person)
        ranking.parts(ranking.top(K, because=True).index)
        times.append(1000 * (time.process_time() - start))
    return f"{times[0]:.0f}; {np.median(times[1:]):.0f}; {max(times[1:]):.0f}"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def rows_of(data: Any) -> pd.DataFrame:
    """Oldest first, with ties in a random order."""
    rows = pd.DataFrame({"user": data.users.ids[data.user], "item": data.items.ids[data.item], "time": data.seconds})
    return rows.sample(frac=1, random_state=0).sort_values("time", kind="stable")


def with_rows(data: Any, rows: pd.DataFrame) -> Any:
    users = data.users.table.reset_index() if len(data.users.table.columns) else None
    return tcncf.load(rows, users=users, items=data.items.table.reset_index())


def trained(data: Any, model: str, epochs: int, **settings: Any) -> Any:
    if epochs:
        settings["epochs"] = epochs
    return tcncf.recommender(tcncf.train(data, model, **settings))


if __name__ == "__main__":
    in_new_workspace(cli)
