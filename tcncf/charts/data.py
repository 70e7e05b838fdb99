"""What a data set looks like, and what one user's list is made of."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tcncf.charts.style import BLUE, GREY, Trace, channel_colour, faded, figure, literal, ranked_axis
from tcncf.core import registry
from tcncf.data.attributes import tags
from tcncf.data.dataset import Side

MAX_POINTS = 400
MAX_BARS = 12


def long_tail(items: Side, counts: np.ndarray) -> go.Figure:
    order = np.argsort(-counts, kind="stable")
    places = np.unique(np.geomspace(1, len(order), MAX_POINTS).round().astype(int))
    shown = order[places - 1]
    trace = {"x": places, "y": counts[shown], "fill": "tozeroy", "fillcolor": faded(BLUE, 0.2), "line": {"color": BLUE}}
    hover = {
        "text": [literal(title) for title in items.titles[shown]],
        "hovertemplate": "%{text}: %{y:,}<extra></extra>",
    }
    return figure([trace | hover], "Items, most popular first", "Interactions", 280)


def activity(seconds: np.ndarray) -> go.Figure:
    counts, edges = np.histogram(seconds, 60)
    bars = {"type": "bar", "x": as_moments((edges[1:] + edges[:-1]) / 2), "y": counts, "marker": {"color": BLUE}}
    return figure([bars], "Time", "Interactions", 280, bargap=0.1)


def as_moments(seconds: np.ndarray) -> np.ndarray:
    """Dates, unless the numbers are too small to be anything but an order."""
    return seconds.astype("datetime64[s]") if np.median(seconds) > 1e8 and np.abs(seconds).max() < 1e11 else seconds


def attribute(column: pd.Series, kind: str) -> go.Figure:
    if pd.api.types.is_numeric_dtype(column):
        counts, edges = np.histogram(column.dropna(), 30)
        bars = {"type": "bar", "x": (edges[1:] + edges[:-1]) / 2, "y": counts, "marker": {"color": BLUE}}
        return figure([bars], literal(column.name), f"{kind.capitalize()}s", 320, bargap=0.1)
    common = tags(column).value_counts().head(MAX_BARS)
    bars = {"type": "bar", "orientation": "h", "x": common.to_numpy(), "marker": {"color": BLUE}, "hoverinfo": "x"}
    return figure([bars], f"{kind.capitalize()}s", ranked_axis(common.index.tolist(), 22), 320)


def taste(own: pd.Series, everyone: pd.Series) -> go.Figure:
    """The share of one user's history that has each tag, beside the share of everyone's."""
    own = own.nlargest(8)
    traces = [
        {"type": "bar", "orientation": "h", "name": name, "x": shares.to_numpy(), "marker": {"color": colour}}
        | {"hovertemplate": "%{x:.0%}"}
        for name, shares, colour in (("this user", own, BLUE), ("everyone", everyone[own.index], faded(GREY, 0.55)))
    ]
    return figure(traces, {"tickformat": ".0%"}, ranked_axis(own.index.tolist(), 18), 280)


def channel_parts(parts: pd.DataFrame, titles: Sequence[str]) -> go.Figure:
    traces = [
        {"type": "bar", "orientation": "h", "name": literal(registry.title_of("channel", name)), "x": part.to_numpy()}
        | {"marker": {"color": channel_colour(name)}, "hovertemplate": "%{x:+.2f}"}
        for name, part in parts.items()
    ]
    x = {"title": "Score above this user's average item", "zeroline": True}
    return figure(
        traces,
        x,
        ranked_axis([f"{n}. {title}" for n, title in enumerate(titles, 1)], 30),
        110 + 30 * len(parts),
        barmode="relative",
        showlegend=True,
    )


def movement(ranks: pd.DataFrame, titles: Mapping[int, str], k: int) -> go.Figure:
    """`ranks` has a row per item and a column per run."""
    traces: list[Trace] = []
    for item, row in ranks.iterrows():
        colour = BLUE if (row <= k).all() else faded(GREY, 0.6)
        traces.append(
            {"x": list(range(len(row))), "y": np.minimum(row.to_numpy(), k + 1.5), "mode": "lines+markers"}
            | {"line": {"color": colour, "width": 2}, "marker": {"size": 8}, "name": "", "showlegend": False}
            | {"text": [f"{literal(titles[item])}: rank {rank:,}" for rank in row], "hovertemplate": "%{text}"}
        )
    ticks = [*range(1, k + 1, max(1, k // 10)), k + 1.5]
    x = {"tickvals": list(range(ranks.shape[1])), "ticktext": [f"Run {n + 1}" for n in range(ranks.shape[1])]}
    y = {"title": "Rank", "autorange": "reversed", "tickvals": ticks, "ticktext": [*map(str, ticks[:-1]), "lower"]}
    return figure(traces, x, y, 380)
