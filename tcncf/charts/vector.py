"""A figure as SVG or PDF. Plotly's own export needs a browser, so Matplotlib draws the same traces again.

It knows the traces that a study's figures use: lines, markers, bands, intervals and the map's tiles.
"""

import html
import io
import re
import textwrap
from typing import Any

import plotly.graph_objects as go
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

WIDTH_INCHES = 5.5
TILE_INCHES = 1.05
PIXELS_PER_INCH = 115
# Plotly's sizes are in pixels and made for a screen.
POINTS_PER_PIXEL = 0.6
CAPTION_LETTERS_PER_INCH = 21
CAPTION_LINE_INCHES = 0.1
# As many letters of a legend as fit across the figure.
LEGEND_LETTERS = 80
# A logarithmic axis that spans more than this has a tick at each power of ten only.
CROWDED_RATIO = 1000
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # a dollar sign in a user's text is a dollar sign
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
}
_MARKERS = {
    "circle": "o",
    "square": "s",
    "diamond": "D",
    "triangle-up": "^",
    "triangle-down": "v",
    "triangle-left": "<",
    "triangle-right": ">",
    "x": "X",
    "cross": "P",
    "star": "*",
    "pentagon": "p",
    "hexagon": "h",
    "octagon": "8",
}


def to_vector(figure: go.Figure, kind: str, caption: str = "") -> bytes:
    """`kind` is "svg" or "pdf". The caption is set below the figure."""
    tile_columns = [trace for trace in figure.data if trace.type == "bar"]
    width = max(WIDTH_INCHES, TILE_INCHES * (len(tile_columns) + 1))
    small_print = textwrap.wrap(caption, round(width * CAPTION_LETTERS_PER_INCH))
    height = figure.layout.height / PIXELS_PER_INCH + CAPTION_LINE_INCHES * len(small_print)
    with rc_context(_STYLE):
        page = Figure((width, height), layout="constrained")
        axes = page.add_subplot()
        for trace in figure.data:
            if trace.type == "bar":
                _draw_tiles(axes, trace)
            elif trace.mode == "text":
                _draw_words(axes, trace)
            else:
                _draw_points(axes, trace)
        _set_axes(axes, figure.layout)
        _add_legend(page, axes)
        if tile_columns:
            axes.spines[:].set_visible(False)
            axes.tick_params(length=0)
        page.supxlabel("\n".join(small_print), fontsize=6, color="dimgrey")
        content = io.BytesIO()
        page.savefig(content, format=kind)
    return content.getvalue()


def _draw_points(axes: Axes, trace: go.Scatter) -> None:
    if trace.fill == "toself":
        axes.fill(trace.x, trace.y, color=_colour(trace.fillcolor), linewidth=0)
        return
    colour = _colour(trace.marker.color or trace.line.color)
    style: dict[str, Any] = {"color": _colour(trace.line.color or trace.marker.color), "linestyle": "none"}
    if "lines" in trace.mode:
        style["linestyle"] = "--" if trace.line.dash == "dash" else "-"
        style["linewidth"] = trace.line.width * POINTS_PER_PIXEL
    if "markers" in trace.mode:
        symbol = trace.marker.symbol or "circle"
        style["marker"] = _MARKERS.get(symbol.removesuffix("-open"), "o")
        style["markersize"] = trace.marker.size * POINTS_PER_PIXEL
        style["markeredgecolor"] = colour
        style["markerfacecolor"] = "none" if symbol.endswith("-open") else colour
    if trace.error_x.array is not None:
        axes.errorbar(trace.x, trace.y, xerr=trace.error_x.array, fmt="none", ecolor=colour)
    label = None if trace.showlegend is False else _text(trace.name)
    axes.plot(trace.x, trace.y, label=label, **style)


def _draw_tiles(axes: Axes, trace: go.Bar) -> None:
    colours = [_colour(colour) for colour in trace.marker.color]
    axes.barh(trace.y, trace.x, trace.width, trace.base, color=colours)


def _draw_words(axes: Axes, trace: go.Scatter) -> None:
    for x, y, text in zip(trace.x, trace.y, trace.text, strict=True):
        axes.text(x, y, _text(text), ha="center", va="center", fontsize=trace.textfont.size * POINTS_PER_PIXEL)


def _set_axes(axes: Axes, layout: go.Layout) -> None:
    if layout.xaxis.type == "log":
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < low * CROWDED_RATIO else (1,)))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    if layout.xaxis.side == "top":
        axes.xaxis.tick_top()
    if layout.xaxis.zeroline:
        axes.axvline(0, color="grey", linewidth=0.8, zorder=0)
    _set_axis(axes.xaxis, layout.xaxis)
    _set_axis(axes.yaxis, layout.yaxis)
    axes.set_xlim(layout.xaxis.range or axes.get_xlim())
    axes.set_ylim(layout.yaxis.range or axes.get_ylim())
    if layout.yaxis.showgrid is not False:
        axes.grid(axis="y", color="gainsboro", linewidth=0.5)


def _set_axis(axis: Axis, given: go.layout.XAxis | go.layout.YAxis) -> None:
    axis.set_label_text(_text(given.title.text or ""))
    axis.set_minor_locator(NullLocator())
    axis.set_visible(given.visible is not False)
    if given.tickvals is not None:
        axis.set_ticks(given.tickvals, [_text(str(label)) for label in given.ticktext or given.tickvals])


def _add_legend(page: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if labels:
        longest = max(len(line) for label in labels for line in label.splitlines())
        marker_letters = 6
        columns = max(1, LEGEND_LETTERS // (longest + marker_letters))
        page.legend(handles, labels, loc="outside upper center", ncols=columns, frameon=False)


def _colour(colour: str) -> Any:
    """Matplotlib takes "#2B7FC4" as it is, and "rgba(43,127,196,0.5)" as four shares."""
    if not colour.startswith("rgba"):
        return colour
    red, green, blue, opacity = map(float, re.findall(r"[\d.]+", colour))
    return red / 255, green / 255, blue / 255, opacity


def _text(marked_up: str) -> str:
    """Users' own angle brackets are escaped, so whatever looks like a tag is one of ours."""
    return html.unescape(re.sub("<[^>]*>", "", marked_up.replace("<br>", "\n")))
