"""The Learn page's figures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tcncf.charts.style import (
    BLUE,
    GREY,
    MARKERS,
    ORANGE,
    PALETTE,
    RED,
    Trace,
    channel_colour,
    faded,
    figure,
    literal,
    model_look,
)

_HIDDEN: Trace = {"visible": False}
# Opacity carries the value, so that zero fades into a light page and a dark one alike.
_SIGNED = [[0, faded(BLUE, 0.8)], [0.5, faded(GREY, 0.12)], [1, faded(RED, 0.8)]]
_POSITIVE = [[0, faded(BLUE, 0.1)], [1, faded(BLUE, 0.75)]]


def matrix(values: np.ndarray, rows: Sequence[str], columns: Sequence[str], ink: str) -> go.Figure:
    text = [["" if np.isnan(value) else f"{value:.2f}" for value in row] for row in values]
    cells = {"type": "heatmap", "z": values, "x": columns, "y": rows, "text": text, "texttemplate": "%{text}"}
    look = {"colorscale": _POSITIVE, "showscale": False, "xgap": 3, "ygap": 3, "hoverinfo": "skip"}
    look["textfont"] = {"color": ink}
    return figure([cells | look], {"side": "top", "showgrid": False}, {"autorange": "reversed", "showgrid": False}, 260)


def directions(vectors: np.ndarray) -> go.Figure:
    traces: list[Trace] = []
    for number, vector in enumerate(vectors, 1):
        colour = RED if number == len(vectors) else BLUE
        traces.append(
            {axis: [0, value] for axis, value in zip("xyz", vector, strict=False)}
            | {
                "type": "scatter" if len(vector) == 2 else "scatter3d",
                "mode": "lines+markers+text",
                "hoverinfo": "skip",
            }
            | {
                "text": ["", f"user {number}"],
                "textposition": "top center" if vector[1] >= 0 else "bottom center",
                "line": {"color": colour, "width": 4},
            }
            | {"marker": {"size": [0, 9], "opacity": 1}}
        )
    if vectors.shape[1] == 3:
        scene = {f"{axis}axis": {"showticklabels": False, "title": ""} for axis in "xyz"}
        return figure(traces, showlegend=False, scene=scene, dragmode="turntable")
    circle = {
        "type": "circle",
        "x0": -1,
        "x1": 1,
        "y0": -1,
        "y1": 1,
        "line": {"color": faded(GREY, 0.5), "dash": "dot"},
    }
    span = _HIDDEN | {"range": [-1.25, 1.25]}
    return figure(traces, span, span | {"scaleanchor": "x"}, showlegend=False, shapes=[circle])


def grouped_bars(table: pd.DataFrame, title: str) -> go.Figure:
    traces = [
        {
            "type": "bar",
            "x": table.index,
            "y": column,
            "name": name,
            "marker": {"color": colour},
            "texttemplate": "%{y:.2f}",
        }
        for (name, column), colour in zip(table.items(), (GREY, RED), strict=True)
    ]
    return figure(traces, "", {"title": title, "range": [-1, 1], "zeroline": True})


def layers(values: dict[str, np.ndarray], ink: str) -> go.Figure:
    """A strip for each layer and a cell for each number: blue is negative and orange positive."""
    width = max(map(len, values.values()))
    numbers = np.array([np.pad(row, (0, width - len(row)), constant_values=np.nan) for row in values.values()])
    scale = np.maximum(np.nanmax(np.abs(numbers), axis=1, keepdims=True), 1e-9)
    text = [["" if np.isnan(value) else f"{value:.2f}" for value in row] for row in numbers]
    cells = {"type": "heatmap", "z": numbers / scale, "y": [f"{name} ({len(row)})" for name, row in values.items()]}
    look = {
        "colorscale": _SIGNED,
        "zmin": -1,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 4,
        "hoverongaps": False,
    }
    labels = {"text": text, "hovertemplate": "%{text}<extra></extra>", "textfont": {"color": ink}}
    labels["texttemplate"] = "%{text}" if width <= 16 else ""
    y = {"autorange": "reversed", "showgrid": False}
    return figure([cells | look | labels], _HIDDEN, y, 16 + 32 * len(values), margin={"l": 90, "r": 0, "t": 4, "b": 4})


def reconstruction(films: pd.DataFrame) -> go.Figure:
    traces = []
    for state, colour, size in (("never chosen", faded(GREY, 0.5), 5), ("given", BLUE, 9), ("hidden", ORANGE, 9)):
        rows = films[films["state"] == state]
        marker = {"color": colour, "size": size, "symbol": "diamond" if state == "hidden" else "circle"}
        hover = {"text": rows["title"].map(literal), "hovertemplate": "%{text}"}
        traces.append(
            {"x": rows.index + 1, "y": rows["value"], "name": state, "mode": "markers", "marker": marker} | hover
        )
    return figure(traces, f"The {len(films)} most popular films", "Reconstructed value")


def draws(counts: pd.DataFrame) -> go.Figure:
    shares = counts.groupby(np.arange(len(counts)) * 20 // len(counts)).sum() / counts.sum()
    traces = [
        {
            "x": (shares.index + 0.5) / 20,
            "y": shares[name],
            "name": name,
            "line": {"color": colour, "shape": "hvh"},
            "mode": "lines",
        }
        for name, colour in (("uniform", GREY), ("popularity", BLUE), ("rank", RED))
    ]
    x = {"title": "Unseen films, by rising GMF score", "tickformat": ".0%"}
    return figure(traces, x, {"title": "Share of draws", "tickformat": ".0%", "rangemode": "tozero"}, 300)


def accuracy_by_tilt(runs: pd.DataFrame, tilt: float) -> go.Figure:
    means = runs.groupby("tilt")["ndcg"].mean()
    dots = {
        "x": runs["tilt"],
        "y": runs["ndcg"],
        "mode": "markers",
        "marker": {"color": faded(RED, 0.4)},
        "name": "run",
    }
    line = {"x": means.index, "y": means, "mode": "lines", "line": {"color": RED}, "name": "mean"}
    return figure([dots, line], "Tilt", "NDCG@10, sampled", 280, showlegend=False, shapes=[_marker_line(tilt)])


def metric_steps(values: pd.DataFrame, rank: int) -> go.Figure:
    traces = [
        {
            "x": values.index,
            "y": column,
            "name": name,
            "mode": "lines+markers",
            "line": {"color": colour, "shape": "hvh"},
        }
        for (name, column), colour in zip(values.items(), (BLUE, RED), strict=True)
    ]
    return figure(
        traces,
        {"title": "Rank of the held-out item", "range": [0.5, len(values) + 0.5]},
        "",
        260,
        shapes=[_marker_line(rank)],
    )


def reordering(means: pd.DataFrame, k: int) -> go.Figure:
    """`means` has a row for each model and a column for each protocol."""
    places = means.rank(ascending=False, method="first")
    traces = [
        {"x": [0, 1], "y": places.loc[arm], "mode": "lines+markers+text", "hoverinfo": "skip", "cliponaxis": False}
        | {
            "text": [f"{arm} {row.iloc[0]:.3f}  ", f"  {row.iloc[1]:.3f} {arm}"],
            "textposition": ["middle left", "middle right"],
        }
        | {"line": {"color": model_look(arm)[0]}, "marker": {"symbol": model_look(arm)[1], "size": 9}}
        for arm, row in means.iterrows()
    ]
    x = {"range": [-1.3, 2.3], "tickvals": [0, 1], "ticktext": [f"{name}<br>HR@{k}" for name in means], "side": "top"}
    return figure(traces, x, _HIDDEN | {"autorange": "reversed"}, 80 + 26 * len(means), showlegend=False)


def item_map(places: np.ndarray, titles: Sequence[str], groups: np.ndarray, names: Sequence[str]) -> go.Figure:
    members = {name: np.flatnonzero(groups == name) for name in ["other", *names] if name in groups}

    def points(epoch: int) -> list[Trace]:
        return [{"x": places[epoch, rows, 0], "y": places[epoch, rows, 1]} for rows in members.values()]

    traces = points(-1)
    for trace, (name, rows) in zip(traces, members.items(), strict=True):
        marker: Trace = {"color": faded(GREY, 0.35), "size": 6}
        if name in names:
            marker = {
                "color": PALETTE[names.index(name)],
                "symbol": MARKERS[names.index(name) % len(MARKERS)],
                "size": 9,
            }
        trace |= {"name": name, "mode": "markers", "marker": marker, "hovertemplate": "%{text}"}
        trace["text"] = [literal(titles[row]) for row in rows.tolist()]
    motion = {"frame": {"duration": 600, "redraw": False}, "transition": {"duration": 500}, "mode": "immediate"}
    steps = [{"label": str(epoch), "method": "animate", "args": [[str(epoch)], motion]} for epoch in range(len(places))]
    slider = {"steps": steps, "active": len(steps) - 1, "x": 0.2, "len": 0.8, "currentvalue": {"prefix": "Epoch "}}
    play = {"type": "buttons", "x": 0, "y": -0.1, "xanchor": "left", "showactive": False}
    play |= {
        "font": {"color": "#111"},
        "bgcolor": "#DCE8F5",
        "buttons": [{"label": "▶ Play", "method": "animate", "args": [None, motion]}],
    }
    x, y = (_HIDDEN | {"range": [1.1 * values.min(), 1.1 * values.max()]} for values in places[-1].T)
    chart = figure(traces, x, y, 540, sliders=[slider], updatemenus=[play])
    chart.frames = [{"name": str(epoch), "data": points(epoch)} for epoch in range(len(places))]
    return chart


def learning_curves(curves: dict[str, list[float]], channel: str) -> go.Figure:
    traces = [
        {"x": np.arange(len(curve)) + 1, "y": curve, "name": name, "mode": "lines+markers", "line": {"color": colour}}
        for (name, curve), colour in zip(curves.items(), (model_look("ncf")[0], channel_colour(channel)), strict=True)
    ]
    return figure(traces, {"title": "Epoch", "dtick": 1}, {"title": "Validation HR@10", "range": [0, 1]}, 300)


def _marker_line(x: float) -> Trace:
    return {
        "type": "line",
        "x0": x,
        "x1": x,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": GREY, "dash": "dash"},
    }
