"""The Learn page's figures."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tcncf.charts.splits import ROLE_LOOKS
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
    ranked_axis,
)

# Lessons are projected, so their text is larger than other charts'.
TEXT_SIZE = 15
DRAW_BINS = 20
# The cosines between which a vector points up or down to the right.
DIAGONAL = (0.5, 0.8)
_HIDDEN: Trace = {"visible": False}
_TINT_SHARE = 0.25
_ON_TINT = "#1B2230"


class _Ladder(NamedTuple):
    """How `changing_places` fits its labels across a phone."""

    separator: str
    label_width: int
    row_height: int
    margin: float  # beside the outer columns, in columns
    first_anchor: str
    later_anchor: str


_SIDE_BY_SIDE = _Ladder(" ", label_width=120, row_height=32, margin=2.0, first_anchor="right", later_anchor="left")
_IN_COLUMNS = _Ladder("<br>", label_width=80, row_height=54, margin=0.5, first_anchor="center", later_anchor="center")


def directions(vectors: np.ndarray) -> go.Figure:
    """A line from the origin for each user, in two dimensions or three. The last is red."""
    is_flat = vectors.shape[1] == 2
    traces = []
    for number, vector in enumerate(vectors, start=1):
        trace: Trace = {
            "type": "scatter" if is_flat else "scatter3d",
            "mode": "lines+markers+text",
            "text": ["", f"user {number}"],
            "textposition": _outwards(vector),
            "line": {"color": RED if number == len(vectors) else BLUE, "width": 4},
            "marker": {"size": [0, 9], "opacity": 1},
            "hoverinfo": "skip",
        }
        for axis, value in zip("xyz", vector, strict=False):
            trace[axis] = [0, value]
        traces.append(trace)
    if not is_flat:
        scene = {f"{axis}axis": {"showticklabels": False, "title": ""} for axis in "xyz"}
        return _projected(traces, showlegend=False, scene=scene, dragmode="turntable")
    span = _HIDDEN | {"range": [-1.4, 1.4]}
    chart = _projected(traces, span, span | {"scaleanchor": "x"}, showlegend=False)
    return chart.add_shape(type="circle", x0=-1, x1=1, y0=-1, y1=1, line={"color": faded(GREY, 0.5), "dash": "dot"})


def grouped_bars(table: pd.DataFrame, title: str) -> go.Figure:
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "x": column,
            "y": table.index,
            "name": name,
            "marker": {"color": colour},
            "texttemplate": "%{x:.2f}",
            "textposition": "outside",
            "cliponaxis": False,
        }
        for (name, column), colour in zip(table.items(), (GREY, RED), strict=True)
    ]
    x = {"title": title, "range": [-1.7, 1.5], "tickvals": [-1, 0, 1], "zeroline": True}
    return _projected(traces, x, {"autorange": "reversed"})


def reconstruction(films: pd.DataFrame) -> go.Figure:
    looks = {
        "never chosen": {"color": GREY, "size": 5, "opacity": 0.5},
        "given": {"color": BLUE, "size": 9},
        "hidden": {"color": ORANGE, "size": 9, "symbol": "diamond"},
    }
    chart = _projected([], f"The {len(films)} most popular films", "Reconstructed value", showlegend=True)
    for state, marker in looks.items():
        rows = films[films["state"] == state]
        if rows.empty:
            continue
        chart.add_scatter(
            x=rows.index + 1,
            y=rows["value"],
            name=state,
            mode="markers",
            marker=marker,
            text=rows["title"].map(literal),
            hovertemplate="%{text}",
        )
        chart.add_hline(rows["value"].mean(), line={"color": marker["color"], "dash": "dash", "width": 2})
    return chart


def draws(counts: pd.DataFrame) -> go.Figure:
    bins = np.arange(len(counts)) * DRAW_BINS // len(counts)
    shares = counts.groupby(bins).sum() / counts.sum()
    middles = (shares.index + 0.5) / DRAW_BINS
    traces = [
        {"x": middles, "y": shares[name], "name": name, "mode": "lines", "line": {"color": colour, "shape": "hvh"}}
        for name, colour in (("uniform", GREY), ("popularity", BLUE), ("rank", RED))
    ]
    x = {"title": "Unseen films, by rising GMF score", "tickformat": ".0%"}
    return _projected(traces, x, {"title": "Share of draws", "tickformat": ".0%", "rangemode": "tozero"}, 300)


def accuracy_by_tilt(runs: pd.DataFrame, tilt: float) -> go.Figure:
    means = runs.groupby("tilt")["ndcg"].mean()
    chart = _projected([], "Tilt", "NDCG@10, sampled", 280, showlegend=False)
    chart.add_scatter(x=runs["tilt"], y=runs["ndcg"], name="run", mode="markers", marker={"color": faded(RED, 0.4)})
    chart.add_scatter(x=means.index, y=means, name="mean", mode="lines", line={"color": RED})
    return _marked_at(chart, tilt)


def metric_steps(values: pd.DataFrame, rank: int) -> go.Figure:
    x = {"title": "Rank of the held-out item", "range": [0.5, len(values) + 0.5]}
    chart = _projected([], x, "", 260)
    for (name, column), colour in zip(values.items(), (BLUE, RED), strict=True):
        line = {"color": colour, "shape": "hvh"}
        chart.add_scatter(x=values.index, y=column, name=name, mode="lines+markers", line=line)
    return _marked_at(chart, rank)


def changing_places(scores: pd.DataFrame, stressed: str = "") -> go.Figure:
    """A line for each model (a row) through its place in each test (a column)."""
    # Equal scores keep the order of the column before, so that no line crosses without cause.
    places = pd.DataFrame(index=scores.index)
    order = scores.index
    for test, column in scores.items():
        order = column[order].sort_values(ascending=False, kind="stable").index
        places[test] = order.get_indexer(scores.index)

    columns = list(range(scores.shape[1]))
    look = _SIDE_BY_SIDE if len(columns) == 2 else _IN_COLUMNS
    x = {
        "range": [-look.margin, columns[-1] + look.margin],
        "tickvals": columns,
        "ticktext": list(scores),
        "tickangle": 0,
    }
    x |= {"side": "top", "showgrid": False}
    y = _HIDDEN | {"range": [len(scores) - 0.5, -0.5]}
    chart = _projected([], x, y, 40 + look.row_height * len(scores), showlegend=False)
    for model, row in scores.iterrows():
        colour, _ = model_look(str(model))
        chart.add_scatter(x=columns, y=places.loc[model], mode="lines", line={"color": colour}, hoverinfo="skip")
        for number, (test, score) in enumerate(row.items()):
            chart.add_annotation(
                x=number,
                y=places.loc[model, test],
                text=f"{literal(model)}{look.separator}<b>{score:.3f}</b>",
                showarrow=False,
                xanchor=look.first_anchor if number == 0 else look.later_anchor,
                width=look.label_width,
                bgcolor=_tint(colour),
                bordercolor=colour,
                borderwidth=2,
                font={"color": _ON_TINT, "size": TEXT_SIZE},
            )
    if stressed:
        middle = scores.columns.get_loc(stressed)
        chart.add_vrect(middle - 0.45, middle + 0.45, fillcolor=faded(GREY, 0.16), line_width=0, layer="below")
    return chart


def small_timeline(rows: pd.DataFrame, users: list[str], cut: int | None) -> go.Figure:
    """`rows` are those of `api.question_table`, with days for times and a letter for each item."""
    symbols = {"train": "circle", "test": "diamond", "out of reach": "circle-open"}
    x = {"title": "Day", "dtick": 1, "range": [0.3, rows["time"].max() + 0.7], "showgrid": False, "tickangle": 0}
    y = ranked_axis(users) | {"showgrid": True}
    chart = _projected([], x, y, 100 + 32 * len(users), showlegend=True)
    for role, symbol in symbols.items():
        marks = rows[rows["role"] == role]
        colour, _ = ROLE_LOOKS[role]
        chart.add_scatter(
            x=marks["time"],
            y=[users.index(user) for user in marks["user"]],
            name=role,
            mode="markers+text",
            text=marks["item"].tolist(),
            textfont={"color": colour if role == "out of reach" else "white", "weight": "bold"},
            marker={"color": colour, "symbol": symbol, "size": 24, "line": {"color": colour, "width": 2}},
            hoverinfo="skip",
            cliponaxis=False,
        )
    return chart if cut is None else _marked_at(chart, cut + 0.5)


def item_map(
    places: np.ndarray, epoch: int, titles: Sequence[str], groups: np.ndarray, names: Sequence[str]
) -> go.Figure:
    """`places` is (epochs + 1, items, 2). It shows this epoch, and Play runs up to it from the start."""
    members = {name: np.flatnonzero(groups == name) for name in ["other", *names] if name in groups}

    def points(shown: int) -> list[Trace]:
        return [{"x": places[shown, rows, 0], "y": places[shown, rows, 1]} for rows in members.values()]

    def label(shown: int) -> list[Trace]:
        return [{"text": f"Epoch {shown}", "showarrow": False, "xref": "paper", "yref": "paper", "x": 1, "y": 0}]

    traces = points(epoch)
    for trace, (name, rows) in zip(traces, members.items(), strict=True):
        marker: Trace = {"color": faded(GREY, 0.35), "size": 6}
        if name in names:
            number = names.index(name)
            marker = {"color": PALETTE[number], "symbol": MARKERS[number % len(MARKERS)], "size": 9}
        text = [literal(titles[row]) for row in rows.tolist()]
        trace.update(name=name, mode="markers", marker=marker, text=text, hovertemplate="%{text}")

    motion = {"frame": {"duration": 700, "redraw": True}, "transition": {"duration": 500}, "mode": "immediate"}
    play = {
        "type": "buttons",
        "buttons": [{"label": "▶ Play", "method": "animate", "args": [None, motion]}],
        "x": 0,
        "y": 0,
        "xanchor": "left",
        "yanchor": "bottom",
        "showactive": False,
        "bgcolor": _tint(BLUE),
        "font": {"color": _ON_TINT},
    }
    # The same ranges at every epoch, so that the films are seen to move apart.
    x, y = (_HIDDEN | {"range": [1.1 * values.min(), 1.1 * values.max()]} for values in places[-1].T)
    chart = _projected(traces, x, y, 440, updatemenus=[play], annotations=label(epoch))
    chart.frames = [{"data": points(shown), "layout": {"annotations": label(shown)}} for shown in range(epoch + 1)]
    return chart


def learning_curves(curves: dict[str, list[float]], channel: str) -> go.Figure:
    """The curve without the channel, then the one with it."""
    ncf_colour, _ = model_look("ncf")
    chart = _projected([], {"title": "Epoch", "dtick": 1}, {"title": "Validation HR@10", "range": [0, 1]}, 300)
    for (name, curve), colour in zip(curves.items(), (ncf_colour, channel_colour(channel)), strict=True):
        epochs = np.arange(1, len(curve) + 1)
        chart.add_scatter(x=epochs, y=curve, name=name, mode="lines+markers", line={"color": colour})
    return chart


def _projected(
    traces: list[Trace], x: str | Trace = "", y: str | Trace = "", height: int = 340, **layout: Any
) -> go.Figure:
    chart = figure(traces, x, y, height, **layout)
    font = {"size": TEXT_SIZE}
    axis = {"tickfont": font, "title": {"font": font}}
    return chart.update_layout(font=font, legend={"font": font}, xaxis=axis, yaxis=axis)


def _outwards(vector: np.ndarray) -> str:
    """Where a label is clear of its own line, and of its neighbours'."""
    height = "top" if vector[1] >= 0 else "bottom"
    is_diagonal = DIAGONAL[0] < vector[0] < DIAGONAL[1]
    return f"{height} right" if is_diagonal else f"{height} center"


def _marked_at(chart: go.Figure, x: float) -> go.Figure:
    return chart.add_vline(x, line={"color": GREY, "dash": "dash"})


def _tint(colour: str) -> str:
    """Opaque and pale, to carry dark text on a light page and a dark one alike."""
    red, green, blue = (round(255 - (255 - part) * _TINT_SHARE) for part in bytes.fromhex(colour[1:]))
    return f"rgb({red},{green},{blue})"
