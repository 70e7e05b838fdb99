"""Test accuracy with default settings, fixed beforehand, as Markdown tables.

python benchmarks/accuracy.py movielens ML_1M
python benchmarks/accuracy.py given NCF_SPLIT
python benchmarks/accuracy.py defaults SOURCE...
"""

import os
import tempfile
import time
from typing import Any

import typer

import tcncf

ROWS: dict[str, dict[str, Any]] = {
    "ncf-16": {"model": "ncf", "threads": 1},
    # The time-blind configuration that did best on validation.
    "time-blind": {"model": "ncf-aip", "channels": "gmf,aip", "gmf_output": "weighted", "factors": 128, "negatives": 8}
    | {"use_penalty": 0.0025, "decay": 0, "rate": 0.004, "epochs": 28, "pretrain_epochs": 26}
    | {"validation": False, "threads": 1},
    "tcncf-time": {"model": "tcncf-time", "factors": 64, "validation": False},
}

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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as workspace:
        os.environ["TCNCF_HOME"] = workspace
        cli()
