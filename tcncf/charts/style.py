"""One look for every chart: a colour and a marker for each model, readable on light and dark."""

import html
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

# From the colour-blind-safe sets of Okabe and Ito, and of Paul Tol. Near colours never share a marker.
BLUE, SKY, GREEN, ORANGE, RED = "#2B7FC4", "#56B4E9", "#009E73", "#E69F00", "#D55E00"
PINK, PURPLE, OLIVE, TEAL, GREY = "#CC79A7", "#9467D6", "#999933", "#44AA99", "#8A8F98"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, PURPLE, OLIVE, TEAL, GREY)
MARKERS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "x", "star")
MODELS = {
    "tcncf": (RED, "circle"),
    "tcncf-time": (PURPLE, "star"),
    "ncf": (BLUE, "square"),
    "ncf-ns": (SKY, "diamond"),
    "ncf-aip": (ORANGE, "triangle-up"),
    "gmf": ("#6F8FE8", "x"),
    "mlp": (TEAL, "cross"),
    "aip": ("#C9A227", "hexagon"),
    "mf": ("#7A9CB8", "pentagon"),
    "dha-rs-gmf": (GREEN, "triangle-down"),
    "dha-rs-mlp": (OLIVE, "diamond"),
    "jrl": (PINK, "triangle-up"),
    "popularity": (GREY, "circle"),
    "user-knn": ("#B08968", "square"),
    "item-knn": ("#CC6677", "x"),
    "ease": ("#6B7B8C", "diamond"),
    "ials": ("#AA4499", "cross"),
}
CHANNEL_COLOURS = {name: MODELS[name][0] for name in ("gmf", "mlp", "aip")} | {"time": PURPLE, "score": GREY}
ROLE_COLOURS = {"train": BLUE, "validation": ORANGE, "test": RED}
Trace = dict[str, Any]


def look_of(arm: str, arms: Sequence[str]) -> tuple[str, str]:
    """A preset's own colour and marker; the arms of an ablation take theirs by position."""
    place = list(arms).index(arm)
    return MODELS.get(arm) or (PALETTE[place % len(PALETTE)], MARKERS[place % len(MARKERS)])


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
