"""A run's record as tables, for a notebook, the command line and the Runs page."""

from typing import Any

import pandas as pd

from tcncf.core.progress import Epoch
from tcncf.workspace.record import Record

# Each column of test scores: its ranking, and its metric.
SCORES = {
    "full HR@10": ("full", "hr@10"),
    "full NDCG@10": ("full", "ndcg@10"),
    "sampled HR@10": ("sampled", "hr@10"),
    "sampled NDCG@10": ("sampled", "ndcg@10"),
}
COLUMNS = ["run", "name", "data", "split", "status", "epochs", *SCORES, "seconds"]
_MARGIN = "_margin"


def row(run_id: str, record: Record, data_name: str, status: str) -> dict[str, Any]:
    """A score is None where the run was not tested that way."""
    cells: dict[str, Any] = {
        "run": run_id,
        "name": record.name,
        "data": data_name,
        "split": record.settings.split,
        "status": status,
        "epochs": len(record.history),
    }
    test = record.test or {}
    for column, (ranking, metric) in SCORES.items():
        cells[column] = test.get(ranking, {}).get(metric)
    cells["seconds"] = round(record.train_seconds, 1)
    return cells


def table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(SCORES, float))


def history(record: Record) -> pd.DataFrame:
    names = {"number": "epoch", "hr": "hr@10", "ndcg": "ndcg@10"}
    epochs = pd.DataFrame(record.history, columns=Epoch._fields).drop(columns="channels")
    return epochs.rename(columns=names).set_index("epoch")


def scores(record: Record) -> pd.DataFrame:
    rows = []
    for ranking, figures in (record.test or {}).items():
        for metric, mean in figures.items():
            if metric + _MARGIN in figures:
                rows.append((ranking, metric, mean, figures[metric + _MARGIN]))
    return pd.DataFrame(rows, columns=["ranking", "metric", "mean", "margin"])


def html(table: pd.DataFrame, **options: Any) -> str:
    return table.to_html(na_rep="", float_format=lambda number: str(round(number, 4)), **options)
