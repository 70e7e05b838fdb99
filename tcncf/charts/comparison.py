"""The paper's figures 2 to 5, the trade-offs, and the forest plot."""

import textwrap

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tcncf.charts.style import BLUE, GREY, RED, Trace, faded, figure, literal, look_of, model_look
from tcncf.evaluation.statistics import BETTER, TOO_FEW_SEEDS, UNDETECTED, WORSE
from tcncf.studies.arms import SEPARATOR, short_names
from tcncf.studies.tables import Measure, Results, metric_label

# Sampled HR@10 and NDCG@10 on MovieLens-1M, by model and factor size. GMF's are read off a figure.
PUBLISHED_SOURCES = "He et al. 2017 (gmf, mlp, pre-trained ncf) and Ferrari Dacrema et al. 2021 (the rest)"
PUBLISHED: dict[str, dict[int | None, tuple[float, float]]] = {
    "gmf": {8: (0.642, 0.371), 16: (0.693, 0.414), 32: (0.713, 0.436), 64: (0.705, 0.431)},
    "mlp": {8: (0.671, 0.399), 16: (0.684, 0.410), 32: (0.692, 0.425), 64: (0.702, 0.426)},
    "ncf": {8: (0.684, 0.403), 16: (0.707, 0.426), 32: (0.726, 0.445), 64: (0.730, 0.447)},
    "ials": {46: (0.7109, 0.4382)},
    "ease": {None: (0.7192, 0.4494)},
    "item-knn": {None: (0.6694, 0.3979)},
    "user-knn": {None: (0.6768, 0.4100)},
    "popularity": {None: (0.4533, 0.2542)},
}
PUBLISHED_METRICS = ("hr", "ndcg")
# Users, items and interactions.
MOVIELENS_1M = (6040, 3706, 1_000_209)
COST_TITLES = {
    "train_seconds": "Training time (seconds of one core)",
    "coverage": "Catalogue coverage (share of items shown)",
    "novelty": "Novelty (bits)",
    "popularity_bias": "Popularity bias (share from the top tenth)",
}
VERDICT_LOOKS = {
    BETTER: (BLUE, "triangle-right"),
    WORSE: (RED, "triangle-left"),
    UNDETECTED: (GREY, "circle"),
    TOO_FEW_SEEDS: (GREY, "circle-open"),
}
# The paper draws lists of up to this length.
USUAL_LONGEST_LIST = 50
POINTS_BY_K = 20
# How far a level line reaches past the smallest and the largest size.
OVERHANG = 1.1
HEIGHT = 460
LINE_HEIGHT = 17
# As many letters as a phone has room for.
LEGEND_LETTERS = 40
LABEL_LETTERS = 28


def has_published_values(results: Results, measure: Measure) -> bool:
    size = results.plan.size
    is_same_data = (size.users, size.items, size.interactions) == MOVIELENS_1M
    return is_same_data and (measure.k, measure.protocol) == (10, "sampled")


def by_factors(results: Results, measure: Measure, published: bool = False) -> go.Figure:
    sizes = results.factor_sizes or [1]
    ends = [sizes[0] / OVERHANG, sizes[-1] * OVERHANG]
    table = results.table((measure.k,), measure.protocol, [measure.metric])
    traces = _lines(results, table, "factors", measure.metric, ends)
    if published and measure.metric in PUBLISHED_METRICS:
        traces += [_published(arm, measure.metric, ends[1]) for arm in results.arms if arm in PUBLISHED]
    x = {"title": "Factors", "type": "log", "tickvals": sizes, "visible": bool(results.factor_sizes)}
    return figure(traces, x, _axis_title(measure), _height(results), showlegend=True)


def by_k(results: Results, measure: Measure) -> go.Figure:
    """`results` are of one factor size. The curve is denser where it bends, and always has a point at k."""
    longest = max(USUAL_LONGEST_LIST, measure.k)
    ks = sorted({*np.geomspace(1, longest, POINTS_BY_K).round().astype(int).tolist(), measure.k})
    traces = _lines(results, results.table(ks, measure.protocol, [measure.metric]), "k", measure.metric, ends=[])
    y = f"{metric_label(measure.metric, 'k')}, {measure.protocol} ranking"
    return figure(traces, "k, the length of the list", y, _height(results), showlegend=True)


def by_epoch(results: Results, measure: Measure) -> go.Figure:
    """`results` are of one factor size. An arm's line ends where the first of its seeds stopped."""
    table = results.by_epoch()
    shortest = table.groupby(["arm", "run"])["epoch"].max().groupby("arm").min()
    table = table[table["epoch"] <= table["arm"].map(shortest)]
    traces = _lines(results.only(shortest.index), table, "epoch", measure.metric, ends=[])
    return figure(traces, "Epoch", f"Validation {_axis_title(measure)}", _height(results), showlegend=True)


def trade_off(results: Results, measure: Measure, cost: str) -> go.Figure:
    table = results.table((measure.k,), measure.protocol, [measure.metric])
    means = table.groupby(["arm", "factors"], dropna=False)[[cost, measure.metric]].mean().reset_index()
    traces = []
    for arm, name in _legend_names(results).items():
        rows = means[means["arm"] == arm]
        colour, symbol = look_of(arm, results.planned_arms)
        traces.append(
            {
                "x": rows[cost].tolist(),
                "y": rows[measure.metric].tolist(),
                "name": name,
                "mode": "lines+markers",
                "line": {"color": faded(colour, 0.45), "width": 1},
                "marker": {"color": colour, "symbol": symbol, "size": 10},
                "text": ["" if pd.isna(size) else f"{size} factors" for size in rows["factors"]],
                "hovertemplate": "%{text}<br>%{x:.3g}, %{y:.4f}",
            }
        )
    x: Trace = {"title": COST_TITLES[cost]}
    if cost == "train_seconds":
        x |= {"type": "log", "dtick": "D2", "minorloglabels": "complete"}
    return figure(traces, x, _axis_title(measure), _height(results), showlegend=True)


def forest(rows: pd.DataFrame, reference: str, measure: Measure) -> go.Figure:
    """`rows` are a `Comparison`'s `differences`, or those of its `by_group`."""
    traces = []
    for verdict, group in rows.groupby("verdict"):
        colour, symbol = VERDICT_LOOKS[verdict]
        margins = group["high"] - group["difference"]
        traces.append(
            {
                "x": group["difference"].tolist(),
                "y": list(group.index),
                "name": verdict,
                "mode": "markers",
                "marker": {"color": colour, "symbol": symbol, "size": 13},
                "error_x": {"array": margins.tolist(), "color": colour, "thickness": 2.5, "width": 0},
                "hovertemplate": "%{x:+.4f}",
            }
        )
    names = short_names([reference, *rows["name"]])
    labels = [_wrapped(names[name], LABEL_LETTERS) for name in rows["name"]]
    if "users" in rows:
        labels = [f"{label}<br>{users:,} users" for label, users in zip(labels, rows["users"], strict=True)]
    x = {
        "title": f"Difference in {measure}",
        "zeroline": True,
        "zerolinecolor": GREY,
        "rangemode": "tozero",
        "tickformat": "~f",
    }
    y = {"tickvals": list(rows.index), "ticktext": labels, "range": [len(rows) - 0.5, -0.5], "showgrid": False}
    row_height = 21 + LINE_HEIGHT * max(map(_line_count, labels), default=1)
    return figure(traces, x, y, 130 + row_height * len(rows), showlegend=True)


def _lines(results: Results, table: pd.DataFrame, x: str, metric: str, ends: list[float]) -> list[Trace]:
    """The mean over seeds, in a band from the lowest seed to the highest; a level line where x is missing."""
    spread = table.groupby(["arm", x], dropna=False)[metric].agg(["mean", "min", "max"])
    bands, lines = [], []
    for arm, name in _legend_names(results).items():
        points = spread.loc[arm]
        is_level = points.index.hasnans
        if is_level:
            points = points.iloc[[0, 0]].set_axis(ends)
        xs, low, high = points.index.tolist(), points["min"].tolist(), points["max"].tolist()
        colour, symbol = look_of(arm, results.planned_arms)
        if low != high:
            bands.append(
                {
                    "x": xs + xs[::-1],
                    "y": high + low[::-1],
                    "mode": "none",
                    "fill": "toself",
                    "fillcolor": faded(colour, 0.16),
                    "legendgroup": arm,
                    "showlegend": False,
                    "hoverinfo": "skip",
                }
            )
        lines.append(
            {
                "x": xs,
                "y": points["mean"].tolist(),
                "name": name,
                "legendgroup": arm,
                "mode": "lines" if is_level or x != "factors" else "lines+markers",
                "line": {"color": colour, "width": 2, "dash": "dash" if is_level else "solid"},
                "marker": {"symbol": symbol, "size": 8},
                "hovertemplate": "%{y:.4f}",
            }
        )
    return bands + lines


def _published(arm: str, metric: str, place_without_size: float) -> Trace:
    colour, symbol = model_look(arm)
    return {
        "x": [size or place_without_size for size in PUBLISHED[arm]],
        "y": [pair[PUBLISHED_METRICS.index(metric)] for pair in PUBLISHED[arm].values()],
        "name": f"{arm}, published",
        "mode": "markers",
        "marker": {"color": colour, "symbol": f"{symbol}-open", "size": 12, "line": {"width": 2}},
        "legendgroup": arm,
        "showlegend": False,
    }


def _axis_title(measure: Measure) -> str:
    return f"{measure}, {measure.protocol} ranking"


def _legend_names(results: Results) -> dict[str, str]:
    names = short_names(results.planned_arms)
    return {arm: _wrapped(names[arm], LEGEND_LETTERS) for arm in results.arms}


def _height(results: Results) -> int:
    """A long name takes a row of the legend to itself."""
    long_names = [name for name in _legend_names(results).values() if len(name) > LEGEND_LETTERS / 2]
    return HEIGHT + LINE_HEIGHT * sum(map(_line_count, long_names))


def _wrapped(name: str, letters: int) -> str:
    """Nothing is cut off, since the arms of a grid differ at the end. Lines break between settings if they can."""
    lines: list[str] = []
    for part in name.split(SEPARATOR):
        if lines and len(lines[-1] + SEPARATOR + part) <= letters and not lines[-1].startswith("+"):
            lines[-1] += SEPARATOR + part
        else:
            pieces = textwrap.wrap(part.replace("+", " +"), letters)  # a long list of channels breaks before a plus
            lines += [piece.replace(" +", "+") for piece in pieces]
    return "<br>".join(map(literal, lines))


def _line_count(label: str) -> int:
    return label.count("<br>") + 1
