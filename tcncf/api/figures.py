"""A study's figures, as the app draws them, and its exports. Plotly and Matplotlib load when one is asked for."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from tcncf.api.findings import ResultsLike, compare, results_of
from tcncf.core import files
from tcncf.core.errors import UserError, option
from tcncf.evaluation.measuring import K
from tcncf.studies.statistics import Comparison
from tcncf.studies.tables import Measure, Results

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

__all__ = [
    "VECTOR_KINDS",
    "check_figure_file",
    "curves",
    "forest_plot",
    "html_report",
    "latex_leaderboard",
    "latex_table",
    "save_figure",
    "vector_figure",
    "who_gains",
]

VECTOR_KINDS = ("pdf", "svg")


def curves(
    study: ResultsLike,
    by: str = "factors",
    metric: str = "ndcg",
    k: int = K,
    protocol: str | None = None,
    arms: Sequence[str] | None = None,
    factors: int | None = None,
    published: bool = False,
) -> "Figure":
    """Accuracy against "factors", "k", "epoch", or a cost: "train_seconds", "coverage", "novelty" or "popularity_bias".

    Against k or the epoch it is drawn at one size, `factors`: by default the largest that the arms share.
    """
    from tcncf.charts import comparison as charts

    chosen = compare(study, arms, metric=metric, k=k, protocol=protocol, factors=factors)
    found, measure = chosen.results, chosen.measure
    shown = found.only(found.arms if arms is None else arms, None if factors is None else [factors])
    caption = f"{found.caption} Means over seeds"
    if by == "factors":
        if published and not charts.has_published_values(found, measure):
            raise UserError("The published values are of MovieLens-1M, with sampled ranking and k = 10.")
        figure = charts.by_factors(shown, measure, published)
        caption += f"; hollow markers are from {charts.PUBLISHED_SOURCES}" if published else ""
    elif by in ("k", "epoch"):
        sizes = (shown.common_sizes(shown.arms) or shown.factor_sizes)[-1:]
        at_one_size = shown.only(shown.arms, sizes)
        if by == "epoch":
            _check_was_validated(at_one_size, measure)
        figure = charts.by_k(at_one_size, measure) if by == "k" else charts.by_epoch(at_one_size, measure)
        caption += f", at {sizes[0]} factors" if sizes else ""
    elif by in found.costs:
        figure = charts.trade_off(shown, measure, by)
    else:
        raise UserError(f"{option('by')} should be one of factors, k, epoch, {', '.join(found.costs)}, not {by!r}.")
    return _captioned(figure, f"{caption}.", found.notes)


def forest_plot(compared: Comparison | ResultsLike, who_gains_from: tuple[str, str] | None = None) -> "Figure":
    """Each arm's difference from the reference; or, given (arm, grouping), that arm's within each group of users."""
    from tcncf.charts import comparison as charts

    comparison = _as_comparison(compared)
    rows, caption = comparison.differences, comparison.caption()
    if who_gains_from:
        arm, grouping = who_gains_from
        rows = who_gains(comparison, arm, grouping)
        caption = f"{arm}, by {grouping}. {comparison.caption(len(rows))}"
    figure = charts.forest(rows, comparison.reference, comparison.measure)
    return _captioned(figure, caption, [*comparison.notes, *comparison.results.notes])


def who_gains(compared: Comparison | ResultsLike, arm: str, grouping: str) -> pd.DataFrame:
    """An arm's difference from the reference in each group of users. `results.groups()` has the groupings."""
    return _as_comparison(compared).by_group(arm, grouping)


def html_report(compared: Comparison | ResultsLike, who_gains_from: tuple[str, str] | None = None) -> str:
    """The comparison, and every chart and table of its study, as one page that needs no network."""
    from tcncf.charts import report

    return report.html_report(_as_comparison(compared), who_gains_from)


def latex_table(compared: Comparison | ResultsLike) -> str:
    """Means with intervals, the best in bold, and each difference with its interval and mark."""
    from tcncf.charts import latex

    return latex.comparison_table(_as_comparison(compared))


def latex_leaderboard(study: ResultsLike, k: int = K, protocol: str | None = None) -> str:
    from tcncf.charts import latex

    found = results_of(study)
    return latex.leaderboard_table(found, found.measure(k=k, protocol=protocol))


def vector_figure(figure: "Figure", kind: str, caption: bool = True) -> bytes:
    """The content of an SVG or PDF file of one of a study's figures, or of the map."""
    from tcncf.charts.vector import to_vector

    if kind not in VECTOR_KINDS:
        raise UserError(f"A figure is saved as {' or '.join(VECTOR_KINDS)}, not as {kind!r}.")
    return to_vector(figure, kind, (figure.layout.meta or "") if caption else "")


def save_figure(figure: "Figure", path: str | Path, caption: bool = True) -> None:
    """To a .pdf or .svg file. The caption names the study, question and correction in small print."""
    path = Path(path)
    files.write(path, vector_figure(figure, check_figure_file(path), caption))


def check_figure_file(path: Path) -> str:
    """Refuse a place that `save_figure` could not use. Returns the kind of file."""
    files.check_destination(path)
    kind = path.suffix.lower().removeprefix(".")
    if kind not in VECTOR_KINDS:
        raise UserError(f"A figure's file ends in .pdf or .svg, unlike {path}.")
    return kind


def _check_was_validated(found: Results, measure: Measure) -> None:
    if found.by_epoch().empty:
        raise UserError("None of these runs was validated after each epoch, so there is no curve by epoch.")
    if measure not in (found.measure("hr"), found.measure("ndcg")):
        raise UserError(f"After each epoch, only HR@{K} and NDCG@{K} are measured, with {found.protocols[0]} ranking.")


def _as_comparison(compared: Comparison | ResultsLike) -> Comparison:
    return compared if isinstance(compared, Comparison) else compare(compared)


def _captioned(figure: "Figure", caption: str, notes: list[str]) -> "Figure":
    return figure.update_layout(meta=" ".join([caption, *notes]))
