"""The paper's figures 2 to 5, the trade-offs, and the forest plot."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from tcncf.charts.style import BLUE, GREY, RED, Trace, faded, figure, literal, look_of, model_look, ranked_axis
from tcncf.studies.statistics import BETTER, WORSE, Measure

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
COSTS = {
    "train_seconds": "Training time (seconds of one core)",
    "coverage": "Catalogue coverage (share of items shown)",
    "novelty": "Novelty (bits)",
    "popularity_bias": "Popularity bias (share from the top tenth)",
}


def by_factors(table: pd.DataFrame, arms: Sequence[str], measure: Measure, published: bool = False) -> go.Figure:
    """`table` is `Results.table` at one k; `arms` are all of the study's, so that hiding one moves no colour."""
    sizes = sorted(table["factors"].dropna().unique()) or [1]
    ends = [sizes[0] / 1.1, sizes[-1] * 1.1]
    traces = _lines(table, "factors", arms, measure, ends)
    for arm in [arm for arm in table["arm"].unique() if arm in PUBLISHED] if published else []:
        points = {size or ends[1]: pair[measure.metric == "ndcg"] for size, pair in PUBLISHED[arm].items()}
        marker = {"color": model_look(arm)[0], "symbol": f"{model_look(arm)[1]}-open", "size": 12, "line": {"width": 2}}
        trace = {"x": list(points), "y": list(points.values()), "mode": "markers", "marker": marker}
        traces.append(trace | {"name": f"{arm}, published", "legendgroup": arm, "showlegend": False})
    x = {"title": "Factors", "type": "log", "tickvals": sizes, "visible": table["factors"].notna().any()}
    return figure(traces, x | {"visible": bool(x["visible"])}, f"{measure}, {measure.protocol}", 460)


def by_k(table: pd.DataFrame, arms: Sequence[str], measure: Measure) -> go.Figure:
    traces = _lines(table, "k", arms, measure, [], marker_size=0)
    return figure(traces, "k, the length of the list", f"{measure.metric.upper()}@k, {measure.protocol}", 460)


def trade_off(table: pd.DataFrame, arms: Sequence[str], measure: Measure, cost: str) -> go.Figure:
    means = table.groupby(["arm", "factors"], dropna=False)[[cost, measure.metric]].mean().reset_index()
    traces = []
    for arm in [arm for arm in arms if arm in set(table["arm"])]:
        rows, (colour, symbol) = means[means["arm"] == arm], look_of(arm, arms)
        traces.append(
            {
                "x": rows[cost].tolist(),
                "y": rows[measure.metric].tolist(),
                "name": literal(arm),
                "mode": "lines+markers",
            }
            | {
                "line": {"color": faded(colour, 0.45), "width": 1},
                "marker": {"color": colour, "symbol": symbol, "size": 10},
            }
            | {"text": ["" if pd.isna(size) else f"{size} factors" for size in rows["factors"]]}
            | {"hovertemplate": "%{text}<br>%{x:.3g}, %{y:.4f}"}
        )
    x: Trace = {"title": COSTS[cost]} | (
        {"type": "log", "dtick": "D2", "minorloglabels": "complete"} if cost == "train_seconds" else {}
    )
    return figure(traces, x, f"{measure}, {measure.protocol}", 460)


def forest(rows: pd.DataFrame, reference: str, measure: Measure) -> go.Figure:
    """`rows` come from `statistics.against` or `statistics.by_group`."""
    traces = []
    for verdict, group in rows.groupby("verdict"):
        colour, symbol = {BETTER: (BLUE, "triangle-right"), WORSE: (RED, "triangle-left")}.get(
            verdict, (GREY, "circle")
        )
        bars = {"array": (group["high"] - group["difference"]).tolist(), "color": colour, "thickness": 2.5, "width": 0}
        traces.append(
            {"x": group["difference"].tolist(), "y": list(group.index), "name": verdict, "mode": "markers"}
            | {"marker": {"color": colour, "symbol": symbol, "size": 13}, "error_x": bars, "hovertemplate": "%{x:+.4f}"}
        )
    zero = {"zeroline": True, "zerolinecolor": GREY, "rangemode": "tozero", "tickformat": "~f"}
    # Arms of one grid differ only after the model's name.
    names = rows["name"].str.removeprefix(reference.split(", ")[0] + ", ")
    x = {"title": f"Difference in {measure}"} | zero
    return figure(traces, x, ranked_axis(names.tolist(), 44), 130 + 38 * len(rows), showlegend=True)


def _lines(
    table: pd.DataFrame, x: str, arms: Sequence[str], measure: Measure, ends: list[float], marker_size: int = 8
) -> list[Trace]:
    """The mean over seeds, in a band from the lowest seed to the highest; a level line where x is missing."""
    points: dict[str, list[tuple[float, ...]]] = {}
    spread = table.groupby(["arm", x], dropna=False)[measure.metric].agg(["mean", "min", "max"])
    for (arm, place), *values in spread.itertuples():
        points.setdefault(arm, []).extend((each, *values) for each in (ends if pd.isna(place) else [place]))
    bands, lines = [], []
    for arm in [arm for arm in arms if arm in points]:
        (xs, mean, low, high), (colour, symbol) = map(list, zip(*points[arm], strict=True)), look_of(arm, arms)
        is_level = xs == ends
        if low != high:
            band = {"x": xs + xs[::-1], "y": high + low[::-1], "fill": "toself", "fillcolor": faded(colour, 0.16)}
            bands.append(band | {"mode": "none", "legendgroup": arm, "showlegend": False, "hoverinfo": "skip"})
        lines.append(
            {"x": xs, "y": mean, "name": literal(arm), "legendgroup": arm, "hovertemplate": "%{y:.4f}"}
            | {"mode": "lines+markers" if marker_size and not is_level else "lines"}
            | {"line": {"color": colour, "width": 2, "dash": "dash" if is_level else "solid"}}
            | {"marker": {"symbol": symbol, "size": marker_size}}
        )
    return bands + lines
