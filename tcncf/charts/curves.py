"""A run's curves. They are described once, as lines, and drawn with ECharts or with Plotly.

The app uses ECharts, whose charts are not rebuilt when a point is added.
"""

import math
from collections.abc import Mapping
from html import escape
from typing import Any, Literal, NamedTuple

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tcncf.charts.style import BLUE, GREEN, GREY, PINK, RED, channel_colour, literal
from tcncf.core import registry
from tcncf.workspace.record import Record

TITLES = {"ndcg": "Validation NDCG@10", "hr": "Validation HR@10", "loss": "Loss"}
# The run itself is drawn in the colour of the text, which no channel has.
INK = "currentColor"
INK_ON_WHITE = "#1B2230"
OVERLAY_COLOURS = (RED, BLUE, GREEN, PINK)
# How each channel is drawn: its term by itself, the score without its term, or not at all.
ChannelView = Literal["alone", "muted", "off"]
MAX_MARKED_POINTS = 40
_PLOTLY_DASHES = {"solid": "solid", "dashed": "dash", "dotted": "dot"}


class Line(NamedTuple):
    name: str
    values: dict[int, float]  # by epoch
    colour: str
    width: float = 1.8
    dash: Literal["solid", "dashed", "dotted"] = "solid"
    is_marked: bool = False


def kinds_of(record: Record) -> list[str]:
    """The charts that this run has, the main one first."""
    if "epochs" not in record.settings:
        return []
    kinds = ["ndcg", "hr"] if record.settings.get("validation") else []
    if "loss" in record.settings or any(epoch.loss is not None for epoch in record.history):
        kinds.append("loss")
    return kinds


def last_epoch(record: Record, others: Mapping[str, Record]) -> int:
    """Where the axis ends. It leaves room for the epochs to come, so that the curves grow across it."""
    own = len(record.history) if record.test else record.settings.get("epochs", 1)
    return max(2, own, *(len(other.history) for other in others.values()))


def lines_of(kind: str, record: Record, name: str, others: Mapping[str, Record], view: ChannelView) -> list[Line]:
    """`others` are runs to overlay, by label."""
    every_epoch = range(1, last_epoch(record, others) + 1)
    if kind == "loss":
        field = "validation_loss" if _values(record, "validation_loss") else "loss"
        lines = [
            Line("validation", _values(record, "validation_loss"), INK, 3, is_marked=True),
            Line("training", _values(record, "loss"), INK, 2, "dotted", is_marked=field == "loss"),
        ]
        # Another loss, or another number of negatives, is on another scale.
        is_alike = {label: _loss_of(other) == _loss_of(record) for label, other in others.items()}
    else:
        field = kind
        lines = [Line(name, _values(record, kind), INK, 3, is_marked=True)]
        channels = record.settings.get("channels", ())
        if len(channels) > 1 and view != "off":
            lines += [_channel_line(kind, record, channel, view) for channel in channels]
        is_alike = dict.fromkeys(others, True)
    for (label, other), colour in zip(others.items(), OVERLAY_COLOURS, strict=False):
        values = _values(other, field) if is_alike[label] else {}
        if values and "epochs" not in other.settings:
            values = dict.fromkeys(every_epoch, values[1])
        lines.append(Line(label, values, colour, 3, "dashed"))
        if kind != "loss" and (channel := _only_channel_missing(record, other)):
            muted = _channel_line(kind, other, channel, "muted")
            lines.append(muted._replace(name=f"{label}, {muted.name}", dash="dashed"))
    if kind != "loss" and record.popularity:
        hr, ndcg = record.popularity
        lines.append(Line("popularity", dict.fromkeys(every_epoch, hr if kind == "hr" else ndcg), GREY, 1.5, "dotted"))
    return [line for line in lines if line.values]


def live_chart(lines: list[Line], last: int, marked_epoch: int | None = None) -> dict[str, Any]:
    """Options for ECharts."""
    series = [_series(line) for line in lines]
    if marked_epoch:
        mark = {"data": [{"xAxis": marked_epoch}], "symbol": "none", "label": {"show": False}, "silent": True}
        series.append({"type": "line", "data": [], "markLine": mark | {"lineStyle": {"color": GREY, "type": "solid"}}})
    x_axis = {"type": "value", "min": 1, "max": last, "minInterval": 1, "splitNumber": 5, "splitLine": {"show": False}}
    return {
        "animation": False,
        "grid": {"left": 4, "right": 48, "top": 8, "bottom": 4, "containLabel": True},
        "tooltip": {"trigger": "axis", "confine": True},
        "legend": {"show": False},
        "xAxis": x_axis | {"name": "epoch", "nameGap": 10},
        "yAxis": {"type": "value", "scale": True, "splitNumber": 4},
        "series": series,
    }


def legend_html(lines: list[Line], epoch: int | None) -> str:
    """With each line's value at this epoch, or else its latest."""
    entries = []
    for line in lines:
        value = line.values.get(epoch) if epoch is not None else line.values[max(line.values)]
        stroke = f"border-top:{math.ceil(line.width)}px {line.dash} {line.colour}"
        entries.append(
            f'<span><span style="display:inline-block;width:1.2rem;vertical-align:middle;{stroke}"></span> '
            f"{escape(line.name)} <b>{'' if value is None else f'{value:.3f}'}</b></span>"
        )
    return f'<div style="display:flex;flex-wrap:wrap;gap:0 .9rem;font-size:.87rem">{"".join(entries)}</div>'


def figure(record: Record, name: str, others: Mapping[str, Record], view: ChannelView) -> go.Figure:
    """All of a run's charts side by side, for a notebook or a file."""
    kinds = kinds_of(record)
    drawn = make_subplots(cols=len(kinds), subplot_titles=[TITLES[kind] for kind in kinds])
    in_legend = set()
    for column, kind in enumerate(kinds, 1):
        for line in lines_of(kind, record, name, others, view):
            colour = INK_ON_WHITE if line.colour == INK else line.colour
            trace = go.Scatter(
                x=list(line.values),
                y=list(line.values.values()),
                name=literal(line.name),
                mode="lines+markers" if _shows_points(line) else "lines",
                line={"color": colour, "width": line.width, "dash": _PLOTLY_DASHES[line.dash]},
                legendgroup=line.name,
                showlegend=line.name not in in_legend,
            )
            drawn.add_trace(trace, row=1, col=column)
            in_legend.add(line.name)
    drawn.update_xaxes(title="Epoch")
    margin = {"l": 8, "r": 8, "t": 40, "b": 8}
    return drawn.update_layout(
        template="plotly_white", height=380, margin=margin, legend={"orientation": "h", "y": -0.2}
    )


def _values(record: Record, field: str) -> dict[int, float]:
    values = {epoch.number: getattr(epoch, field) for epoch in record.history}
    return {number: value for number, value in values.items() if value is not None}


def _loss_of(record: Record) -> tuple[Any, Any]:
    return record.settings.get("loss", record.settings.model), record.settings.get("negatives")


def _channel_line(kind: str, record: Record, channel: str, view: ChannelView) -> Line:
    field = f"muted_{kind}" if view == "muted" else kind
    measured = [epoch for epoch in record.history if channel in epoch.channels]
    values = {epoch.number: getattr(epoch.channels[channel], field) for epoch in measured}
    return Line(f"{registry.title_of('channel', channel)} {view}", values, channel_colour(channel))


def _only_channel_missing(record: Record, other: Record) -> str | None:
    """If `record` is `other` trained without one channel, muting that channel in `other` is worth drawing beside it."""
    own, theirs = (set(its.settings.get("channels", ())) for its in (record, other))
    if own and own < theirs and len(theirs - own) == 1:
        return (theirs - own).pop()
    return None


def _shows_points(line: Line) -> bool:
    return len(line.values) == 1 or (line.is_marked and len(line.values) <= MAX_MARKED_POINTS)


def _series(line: Line) -> dict[str, Any]:
    return {
        "type": "line",
        "name": line.name,
        "data": [[epoch, round(value, 4)] for epoch, value in line.values.items()],
        "color": line.colour,
        "lineStyle": {"width": line.width, "type": line.dash},
        "showSymbol": _shows_points(line),
        "symbol": "circle",
        "symbolSize": 6,
        "emphasis": {"disabled": True},
        "z": 3 if line.is_marked else 2,
    }
