"""Test accuracy with default settings, fixed beforehand, as Markdown tables.

python benchmarks/accuracy.py movielens ML_1M
python benchmarks/accuracy.py given NCF_SPLIT
python benchmarks/accuracy.py defaults SOURCE...
python benchmarks/accuracy.py newcomers ML_1M
"""

import os
import tempfile
import time
from dataclasses import replace
from typing import Any

import numpy as np
import torch
import typer

import tcncf
from tcncf.data.attributes import encode
from tcncf.data.dataset import Dataset, Side
from tcncf.data.history import History
from tcncf.data.split import HeldOut
from tcncf.data.splits import split_of
from tcncf.evaluation import ranks as evaluation
from tcncf.evaluation.measuring import measure
from tcncf.models.scoring import Scorer
from tcncf.recommendation.newcomers import fold_in

ROWS: dict[str, dict[str, Any]] = {
    "ncf-16": {"model": "ncf", "threads": 1},
    # The time-blind configuration that did best on validation.
    "time-blind": {"model": "ncf-aip", "channels": "gmf,aip", "gmf_output": "weighted", "factors": 128, "negatives": 8}
    | {"use_penalty": 0.0025, "decay": 0, "rate": 0.004, "epochs": 28, "pretrain_epochs": 26}
    | {"validation": False, "threads": 1},
    "tcncf-time": {"model": "tcncf-time", "factors": 64, "validation": False},
}
NEWCOMERS = 600

cli = typer.Typer(add_completion=False)


def row(source: str, **settings: Any) -> None:
    start = time.perf_counter()
    test = tcncf.train(source, **settings).record.test or {}
    scores = [f"{means['hr@10']:.4f} / {means['ndcg@10']:.4f}" for means in test.values()]
    print(
        "|",
        tcncf.load(source).name,
        "|",
        settings,
        "|",
        " | ".join(scores),
        f"| {time.perf_counter() - start:.0f} s |",
        flush=True,
    )


@cli.command()
def movielens(source: str, rows: str = ",".join(ROWS)) -> None:
    for name in rows.split(","):
        row(source, **ROWS[name])


@cli.command()
def given(source: str) -> None:
    for model in ("popularity", "item-knn", "user-knn"):
        row(source, model=model, validation=False, threads=1)
    row(source, model="ials", factors=64, validation=False, threads=1)
    row(source, model="ease", l2=1320, validation=False, threads=1)


@cli.command()
def defaults(sources: list[str]) -> None:
    for source in sources:
        timed = ["tcncf-time"] * tcncf.load(source).size.timestamps
        for model in ("popularity", "ease", "ials", "ncf", "tcncf", *timed):
            row(source, model=model)


@cli.command()
def newcomers(source: str, models: str = "tcncf") -> None:
    """Users left out of training and folded in, against the same users trained in."""
    data = tcncf.load(source)
    split, random = split_of(data, {"validation": False}), np.random.default_rng(0)
    assert split.test is not None
    new = np.sort(random.choice(split.test.users, NEWCOMERS, replace=False))
    candidates, history = split.test.candidates[np.isin(split.test.users, new)], split.train
    their = history.where(np.isin(history.user, new))
    their = History(np.searchsorted(new, their.user), their.item, len(new), their.n_items)
    others = _without(data, new)
    five = np.concatenate([random.permutation(count) < 5 for count in their.counts])

    def hit_rate(scorer: Scorer, users: np.ndarray) -> str:
        scores = evaluation.sampled_scores(scorer, HeldOut(users, candidates[:, 0], history, lambda: candidates[:, 1:]))
        return f"{measure('hr', evaluation.sampled_ranks(scores)).mean():.3f}"

    def trained(on: Dataset, model: str) -> Any:
        return tcncf.recommender(tcncf.train(on, model, validation=False, threads=1))

    torch.set_num_threads(1)
    print("popularity", hit_rate(trained(data, "popularity").scorer(history), new))
    print("| model | trained in | folded in | five random items |")
    for model in models.split(","):
        chooser = trained(others, model)
        features = encode(data.users.attributes.iloc[new], like=others.users.attributes)
        folded = [
            hit_rate(
                Scorer(*fold_in(chooser.model, chooser.data, chooser.settings, known, features)),
                len(others.users) + np.arange(len(new)),
            )
            for known in (their, their.where(five))
        ]
        print(
            "|",
            model,
            "|",
            hit_rate(trained(data, model).scorer(history), new),
            "|",
            " | ".join(folded),
            "|",
            flush=True,
        )


def _without(data: Dataset, users: np.ndarray) -> Dataset:
    """The same catalogue and attribute columns, less these users and all that they did."""
    kept, rows = np.setdiff1d(np.arange(len(data.users)), users), ~np.isin(data.user, users)
    side = Side("user", data.users.table.iloc[kept])
    user, seconds = (
        np.searchsorted(kept, data.user[rows]).astype(np.int32),
        None if data.seconds is None else data.seconds[rows],
    )
    return replace(data, users=side, user=user, item=data.item[rows], seconds=seconds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as workspace:
        os.environ["TCNCF_HOME"] = workspace
        cli()
