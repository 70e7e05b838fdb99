"""Whether lists make sense, and whether their reasons are true, as Markdown tables.

python benchmarks/lists.py picks sample --models tcncf,ease
python benchmarks/lists.py reasons sample --models tcncf,ease
python benchmarks/lists.py speed ML_1M --models tcncf,ease --epochs 2

`picks` uses only what the first release offered, so it measures that too, with PYTHONPATH set to a copy of it.
"""

import os
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import typer

import tcncf

PICKS = 5
K = 10
MOST_POPULAR = 25
# A moderately known film is between these places in its genre, by popularity.
GENRE_PLACES = slice(10, 50)
LISTS_PER_GENRE = 10
MIN_GENRE_ITEMS = 50
NOT_GENRES = ["IMAX", "(no genres listed)"]
NEWCOMER_SHARE = 1 / 3
MAX_NEWCOMERS = 600
DRAWS_PER_NEWCOMER = 3
NEGATIVES = 100
EXPLAINED_USERS = 600
TIMED_LISTS = 20

cli = typer.Typer(add_completion=False)


@cli.command()
def picks(source: str, models: str = "tcncf,ease", epochs: int = 0, seed: int = 0) -> None:
    """Lists from five films of one genre; and how well users who were not in training get their last item."""
    data = tcncf.load(source)
    rows = _rows(data)
    users = rows["user"].unique()
    count = min(MAX_NEWCOMERS, round(NEWCOMER_SHARE * len(users)))
    is_newcomer = rows["user"].isin(np.random.default_rng(seed).choice(users, count, replace=False))
    _print_row("Model", "In the genre", "Most popular", "HR@10 from five: sampled", "full", "From all: sampled")
    for model in models.split(","):
        in_genre, popular = _genre_counts(_trained(data, model, epochs), data, seed)
        without_them = _trained(_with_rows(data, rows[~is_newcomer]), model, epochs)
        rates = _hit_rates(without_them, rows[is_newcomer], seed)
        _print_row(model, f"{in_genre:.2f}", f"{popular:.2f}", *(f"{rate:.3f}" for rate in rates))


@cli.command()
def reasons(source: str, models: str = "tcncf,ease", epochs: int = 0, seed: int = 0) -> None:
    """Takes one item from each user, trains again from nothing, and sees how far one listed item falls.

    The item taken is the first reason given for it, or a random one of their history. A fall is the factor by which
    the rank grows, as a geometric mean over users, with its 95% interval.
    """
    data = tcncf.load(source)
    rows = _rows(data)
    random = np.random.default_rng(seed)
    users = random.permutation(data.users.ids)[:EXPLAINED_USERS]
    _print_row("Model", "Listed items with a reason", "Users", "Fall without the reason, over that without any item")
    for model in models.split(","):
        recommender = _trained(data, model, epochs, split="none")
        cases = []
        has_reason: list[bool] = []
        for user in users:
            ranking = recommender.for_user(user)
            top = ranking.top(K, because=True)
            explained = top[top["because"].map(bool)]
            has_reason.extend(top["because"].map(bool))
            if len(explained) and len(ranking.history) > 1:
                listed = explained.iloc[random.integers(len(explained))]
                any_item = ranking.items.ids[random.choice(ranking.history)]
                cases.append({"user": user, "listed": listed["id"], "reason": listed["because"][0], "any": any_item})
        table = pd.DataFrame(cases).set_index("user")
        falls = np.zeros(len(table))
        # Each training takes the reason from half of the users, so that its own luck counts for neither side.
        is_even = np.arange(len(table)) % 2 == 0
        for loses_reason in (is_even, ~is_even):
            taken = table["reason"].where(loses_reason, table["any"])
            kept = rows[rows["item"] != rows["user"].map(taken)]
            retrained = _trained(_with_rows(data, kept), model, epochs, split="none")
            ranks = [_rank(retrained, user, item, taken[user]) for user, item in table["listed"].items()]
            falls += np.where(loses_reason, 1, -1) * np.log(ranks)
        margin = 1.96 * falls.std() / len(falls) ** 0.5
        low, mean, high = np.exp(falls.mean() + np.array([-margin, 0, margin]))
        _print_row(model, f"{np.mean(has_reason):.0%}", len(cases), f"{mean:.2f} ({low:.2f} to {high:.2f})")


@cli.command()
def speed(source: str, models: str = "tcncf,ease", epochs: int = 0) -> None:
    """Processor time in milliseconds: the first list after loading, then the median and the slowest of the rest."""
    data = tcncf.load(source)
    random = np.random.default_rng(0)
    _print_row("Model", "A user's list, with parts and reasons", "A newcomer's")
    for model in models.split(","):
        recommender = _trained(data, model, epochs)
        users = random.choice(data.users.ids, TIMED_LISTS)
        liked = data.items.ids.to_numpy()[random.choice(data.item, (TIMED_LISTS, PICKS))]
        _print_row(model, _times(recommender.for_user, users), _times(recommender.for_newcomer, liked))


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


def _rank(recommender: Any, user: str, item: str, taken: str) -> int:
    """The item that was taken from the user does not compete."""
    ranking = recommender.for_user(user, without=[taken], quiet=True)
    if item not in ranking.items.ids:
        return len(ranking.items)
    return ranking.rank(ranking.items.index_of(item))


def _times(rank: Callable[[Any], Any], people: np.ndarray) -> str:
    times = []
    for person in people:
        start = time.process_time()
        ranking = rank(person)
        ranking.parts(ranking.top(K, because=True).index)
        times.append(1000 * (time.process_time() - start))
    return f"{times[0]:.0f}; {np.median(times[1:]):.0f}; {max(times[1:]):.0f}"


def _print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def _rows(data: Any) -> pd.DataFrame:
    """Oldest first, with ties in a random order."""
    rows = pd.DataFrame({"user": data.users.ids[data.user], "item": data.items.ids[data.item], "time": data.seconds})
    return rows.sample(frac=1, random_state=0).sort_values("time", kind="stable")


def _with_rows(data: Any, rows: pd.DataFrame) -> Any:
    users = data.users.table.reset_index() if len(data.users.table.columns) else None
    return tcncf.load(rows, users=users, items=data.items.table.reset_index())


def _trained(data: Any, model: str, epochs: int, **settings: Any) -> Any:
    if epochs:
        settings["epochs"] = epochs
    return tcncf.recommender(tcncf.train(data, model, **settings))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as workspace:
        os.environ["TCNCF_HOME"] = workspace
        cli()
