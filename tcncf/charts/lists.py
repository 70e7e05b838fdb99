"""What one user's list is made of, and how it differs between runs."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tcncf.charts.style import BLUE, GREY, RED, Trace, channel_colour, faded, figure, literal, ranked_axis
from tcncf.core import registry

MAX_TAGS = 8
TITLE_LETTERS = 26
ROW_HEIGHT = 30
FRAME_HEIGHT = 110
# Items below the list's end are drawn this many places under it.
BELOW_THE_LIST = 1.5


def taste(shares: pd.DataFrame) -> go.Figure:
    """`shares` has a row per tag, and the columns own and everyone."""
    shown = shares.nlargest(MAX_TAGS, "own")
    traces = [
        _bars("this user", shown["own"], BLUE, ".0%"),
        _bars("everyone", shown["everyone"], faded(GREY, 0.55), ".0%"),
    ]
    return figure(traces, {"tickformat": ".0%"}, ranked_axis(shown.index.tolist(), 18), 280)


def two_parts(parts: pd.DataFrame, titles: Sequence[str], whom: str = "this user") -> go.Figure:
    """`parts` has the column popular, and then one for each channel. A diamond marks their sum, the score."""
    personal = parts.drop(columns="popular").sum(axis=1)
    scores = {
        "name": "score",
        "x": parts.sum(axis=1).to_numpy(),
        "y": np.arange(len(parts)),
        "mode": "markers",
        "marker": {"symbol": "diamond", "size": 10, "color": RED, "line": {"color": "white", "width": 1}},
        "hovertemplate": "%{x:.3~g}",
    }
    traces = [
        _bars("popular with everyone", parts["popular"], faded(GREY, 0.55), "+.3~g"),
        _bars(f"for {whom}", personal, BLUE, "+.3~g"),
        scores,
    ]
    return _stacked(traces, titles, "Score")


def channel_parts(parts: pd.DataFrame, titles: Sequence[str], whom: str = "this user") -> go.Figure:
    traces = [
        _bars(literal(registry.title_of("channel", name)), part, channel_colour(name), "+.3~g")
        for name, part in parts.drop(columns="popular").items()
    ]
    return _stacked(traces, titles, f"The part for {whom}, by channel")


def movement(ranks: pd.DataFrame, titles: Mapping[str, str], k: int) -> go.Figure:
    """`ranks` has a row per item and a column per run, with a gap where a run cannot list the item."""
    bottom = k + BELOW_THE_LIST
    traces: list[Trace] = []
    for item, row in ranks.iterrows():
        colour = BLUE if (row <= k).all() else faded(GREY, 0.6)
        line = {
            "x": list(range(len(row))),
            "y": np.where(row > k, bottom, row),
            "name": "",
            "mode": "lines+markers",
            "line": {"color": colour, "width": 2},
            "marker": {"size": 8},
            "text": [f"{literal(titles[item])}: rank {rank:,.0f}" for rank in row],
            "hovertemplate": "%{text}",
        }
        traces.append(line)
    ticks = list(range(1, k + 1, max(1, k // 10)))
    x = {"tickvals": list(range(ranks.shape[1])), "ticktext": list(ranks.columns)}
    y = {"title": "Rank", "autorange": "reversed", "tickvals": [*ticks, bottom], "ticktext": [*ticks, "lower"]}
    return figure(traces, x, y, 380, showlegend=False)


def _bars(name: str, values: pd.Series, colour: str, number_format: str) -> Trace:
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "x": values.to_numpy(),
        "marker": {"color": colour},
        "hovertemplate": f"%{{x:{number_format}}}",
    }


def _stacked(traces: list[Trace], titles: Sequence[str], axis_title: str) -> go.Figure:
    rows = ranked_axis([f"{rank}. {title}" for rank, title in enumerate(titles, 1)], TITLE_LETTERS)
    height = FRAME_HEIGHT + ROW_HEIGHT * len(titles)
    x = {"title": axis_title, "zeroline": True}
    drawn = figure(traces, x, rows, height, barmode="relative", showlegend=True, hovermode="y unified")
    return drawn.update_layout(legend={"traceorder": "normal"})
