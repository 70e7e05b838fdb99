"""What a data set looks like."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tcncf.charts.style import BLUE, faded, figure, literal, ranked_axis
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
