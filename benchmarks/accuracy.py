"""Test accuracy with settings fixed beforehand, as rows of Markdown tables.

python benchmarks/accuracy.py next-item ML_1M [--models A,B]
python benchmarks/accuracy.py given NCF_SPLIT
"""

import time
from typing import Any

import typer
from measure import in_new_workspace

import tcncf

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
    in_new_workspace(cli)
