"""One look for every chart: a colour and a marker for each model, readable on light and dark."""

import html
import zlib
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from tcncf.core import registry

# From the colour-blind-safe sets of Okabe and Ito, and of Paul Tol. Near colours never share a marker.
BLUE, SKY, GREEN, ORANGE, RED = "#2B7FC4", "#56B4E9", "#009E73", "#E69F00", "#D55E00"
PINK, PURPLE, OLIVE, TEAL, GREY = "#CC79A7", "#9467D6", "#999933", "#44AA99", "#8A8F98"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, PURPLE, OLIVE, TEAL, GREY)
MARKERS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "x", "star")
Trace = dict[str, Any]


def look_of(arm: str, arms: Sequence[str]) -> tuple[str, str]:
    """A preset's own colour and marker; the arms of an ablation take theirs by position."""
    if registry.find("model", arm):
        return model_look(arm)
    place = list(arms).index(arm)
    return PALETTE[place % len(PALETTE)], MARKERS[place % len(MARKERS)]


def model_look(name: str) -> tuple[str, str]:
    """The colour and marker that a model registered. Without them, or without its plug-in, its name decides."""
    model = registry.find("model", name)
    number = zlib.crc32(name.encode())
    colour = model.colour if model else ""
    marker = model.marker if model else ""
    return colour or PALETTE[number % len(PALETTE)], marker or MARKERS[number % len(MARKERS)]


def channel_colour(name: str) -> str:
    channel = registry.find("channel", name)
    return channel.colour if channel and channel.colour else model_look(name)[0]


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def literal(text: object, limit: int = 60) -> str:
    """Plotly reads tags in any text; this keeps users' text as it is."""
    text = str(text)
    return html.escape(text if len(text) <= limit else text[: limit - 1] + "…", quote=False)


def figure(
    traces: list[Trace], x: str | Trace = "", y: str | Trace = "", height: int = 340, **layout: Any
) -> go.Figure:
    def axis(given: str | Trace) -> Trace:
        return {"automargin": True, "zeroline": False} | ({"title": given} if isinstance(given, str) else given)

    legend = {"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0, "title": "", "font": {"size": 12}}
    base = {"height": height, "margin": {"l": 8, "r": 8, "t": 28, "b": 8}, "legend": legend, "dragmode": False}
    return go.Figure(traces, base | {"xaxis": axis(x), "yaxis": axis(y)} | layout)


def ranked_axis(labels: Sequence[object], limit: int = 34) -> Trace:
    """For rows drawn at y = 0, 1, ... from the top. Two rows may have the same label."""
    text = [literal(label, limit) for label in labels]
    return {"tickvals": list(range(len(text))), "ticktext": text, "range": [len(text) - 0.5, -0.5], "showgrid": False}
