"""A study's tables as they would stand in a paper."""

import numpy as np
import pandas as pd

from tcncf.core.exports import captioned, latex_cell, latex_text, tabular
from tcncf.evaluation.statistics import BETTER, WORSE, Sample, difference
from tcncf.studies import statistics
from tcncf.studies.statistics import Comparison
from tcncf.studies.tables import VALIDATION, Measure, Results, metric_label

MARKS = {BETTER: r"\blacktriangle", WORSE: r"\blacktriangledown"}


def comparison_table(comparison: Comparison) -> str:
    """Each arm's means with their intervals, and its difference from the reference."""
    table, results = comparison.table, comparison.results
    bold = _columns_to_judge_by(results, [str(measure) for measure in comparison.measures])
    columns = {"Arm": [latex_text(arm) for arm in table["arm"]], "Seeds": [str(seeds) for seeds in table["seeds"]]}
    if VALIDATION in table:
        columns[latex_text(VALIDATION)] = _numbers(table[VALIDATION], VALIDATION in bold)
    for measure in comparison.measures:
        means = _numbers(table[str(measure)], str(measure) in bold)
        margins = [_margin(comparison, arm, measure) for arm in table["arm"]]
        columns[latex_text(str(measure))] = [
            rf"{mean} {{\scriptsize$\pm${margin:.4f}}}" for mean, margin in zip(means, margins, strict=True)
        ]
    columns[rf"$\Delta$ {latex_text(str(comparison.measure))}"] = [_change(row) for _, row in table.iterrows()]
    columns[r"95\% interval"] = [_interval(row) for _, row in table.iterrows()]

    key = (
        rf"{_bold_key(bold)}$\pm$ is each mean's own 95\% interval. "
        rf"${MARKS[BETTER]}$ better and ${MARKS[WORSE]}$ worse than the reference: the interval excludes zero."
    )
    notes = latex_text(" ".join([*comparison.notes, *results.notes]))
    return _float(columns, f"{latex_text(comparison.caption())} {key} {notes}")


def leaderboard_table(results: Results, measure: Measure) -> str:
    """Every metric, for each arm and factor size."""
    board = results.leaderboard(measure.k, measure.protocol)
    metrics = [metric_label(metric, measure.k) for metric in results.metrics]
    bold = _columns_to_judge_by(results, metrics)
    columns = {name.capitalize(): [latex_cell(cell) for cell in board[name]] for name in ("arm", "factors", "seeds")}
    for name in board.filter([VALIDATION, *metrics]):
        columns[latex_text(name)] = _numbers(board[name], name in bold)
    caption = f"{results.caption} Means over seeds, {measure.protocol} ranking. {_bold_key(bold)}"
    return _float(columns, latex_text(caption + " ".join(results.notes)))


def _columns_to_judge_by(results: Results, metrics: list[str]) -> list[str]:
    """In a search over a setting's values, bold on a test score would invite choosing by it."""
    if not results.varied_numbers:
        return metrics
    return [VALIDATION] if results.has_validation else []


def _bold_key(bold: list[str]) -> str:
    if bold == [VALIDATION]:
        return "The best on validation is in bold. "
    return "The best in each column is in bold. " if bold else ""


def _numbers(column: pd.Series, mark_best: bool) -> list[str]:
    best = latex_cell(column.max())
    cells = [latex_cell(value) for value in column]
    return [rf"\textbf{{{cell}}}" if mark_best and cell == best else cell for cell in cells]


def _margin(comparison: Comparison, arm: str, measure: Measure) -> float:
    values = statistics.sample(comparison.results, arm, measure, comparison.sizes)
    assert values is not None
    from_zero = difference(values, Sample(np.zeros_like(values.values[:1]), exact=True))
    return from_zero.high - from_zero.difference


def _change(row: pd.Series) -> str:
    if pd.isna(row["difference"]):
        return latex_text(row["verdict"])
    mark = MARKS.get(row["verdict"], "")
    return rf"${row['difference']:+.4f}$\rlap{{$^{{{mark}}}$}}" if mark else f"${row['difference']:+.4f}$"


def _interval(row: pd.Series) -> str:
    return "" if pd.isna(row["difference"]) else f"$[{row['low']:+.4f}, {row['high']:+.4f}]$"


def _float(columns: dict[str, list[str]], caption: str) -> str:
    body = tabular(list(columns), zip(*columns.values(), strict=True), "l" + "r" * (len(columns) - 1))
    return captioned(body, caption)
