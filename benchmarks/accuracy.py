"""Test accuracy with settings fixed beforehand, as rows of Markdown tables.

python benchmarks/accuracy.py question future|new-items SOURCE [--least N]
python benchmarks/accuracy.py next-item ML_1M [--models A,B]
python benchmarks/accuracy.py given NCF_SPLIT
"""

import os
import tempfile
import time
from typing import Any

import typer

import tcncf

# For each question: the preset made for it, and its rivals.
CONTESTS = {
    "future": ("tcncf-trend", ["popularity", "trending", "ease", "ease-trend"]),
    "new-items": ("tcncf-content", ["popularity", "content-knn"]),
}
RIVALS_TRIALS = 8

cli = typer.Typer(add_completion=False)


def row(data: tcncf.Dataset, model: str, **settings: Any) -> None:
    start = time.process_time()
    test = tcncf.train(data, model, threads=1, **settings).record.test or {}
    scores = [
        f"{means['hr@10']:.4f} / {means['ndcg@10']:.4f} ± {means['ndcg@10_margin']:.4f}" for means in test.values()
    ]
    cells = [data.name, model, str(settings), *scores, f"{time.process_time() - start:.0f} s of one core"]
    print("|", " | ".join(cells), "|", flush=True)


@cli.command()
def question(split: str, source: str, least: int = 1) -> None:
    """Ours with its defaults, against rivals that are tuned on this very data."""
    data = tcncf.load(source, min_per_user=least, min_per_item=least, quiet=True)
    ours, rivals = CONTESTS[split]
    row(data, ours, split=split, factors=32)
    results = tcncf.study(data, rivals, seeds=1, trials=RIVALS_TRIALS, split=split)
    print(results.leaderboard(10, "full")[["arm", "HR@10", "NDCG@10"]].to_string(index=False), flush=True)


@cli.command()
def next_item(source: str, models: str = "tcncf-time,sasrec,transitions,ease") -> None:
    data = tcncf.load(source, quiet=True)
    for model in models.split(","):
        size = {"factors": 64} if model in ("tcncf-time", "sasrec") else {}
        row(data, model, validation=False, **size)


@cli.command()
def given(source: str) -> None:
    data = tcncf.load(source, quiet=True)
    for model in ("popularity", "item-knn", "user-knn"):
        row(data, model, validation=False)
    row(data, "ials", factors=64, validation=False)
    row(data, "ease", l2=1320, validation=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as workspace:
        os.environ["TCNCF_HOME"] = workspace
        cli()
