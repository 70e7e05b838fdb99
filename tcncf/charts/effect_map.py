"""The map as a grid of tiles: a row for each part, a column for each data set and question."""

import textwrap
from collections.abc import Sequence

import plotly.graph_objects as go

from tcncf.charts.comparison import VERDICT_LOOKS
from tcncf.charts.style import GREY, Trace, faded, figure, literal
from tcncf.evaluation.statistics import BETTER, TOO_FEW_SEEDS, UNDETECTED, WORSE
from tcncf.studies.effect_map import MEASURE, Column, Effect, caption
from tcncf.studies.map_plan import Part

SHORT_VERDICTS = {BETTER: "▲ better", WORSE: "▼ worse", UNDETECTED: "not detected", TOO_FEW_SEEDS: "too few seeds"}
TILE_SHARE = 0.94
ROW_HEIGHT = 58
HEADER_HEIGHT = 60
# A tile's colour deepens up to this relative change.
DEEPEST_AT = 0.5
PALEST = 0.2
DEEPEST = 0.5
NO_VERDICT_OPACITY = 0.12
EMPTY_OPACITY = 0.04
HOVER_LETTERS = 44
HEADER_LETTERS = 16
ROW_LETTERS = 10


def tiles(columns: Sequence[Column], parts: Sequence[Part], name_data: bool = True) -> go.Figure:
    """The first traces are the columns' tiles, with a point for each part. Their words follow."""
    effects = [[column.effect_of(part) for part in parts] for column in columns]
    traces = [draw(place, of_column) for draw in (_tiles, _words) for place, of_column in enumerate(effects)]
    headers = [_header(column, name_data) for column in columns]
    labels = [_lines(part.title, ROW_LETTERS) for part in parts]
    x = _axis(headers) | {"range": [-0.5, len(columns) - 0.5], "side": "top", "tickangle": 0}
    y = _axis(labels) | {"range": [len(parts) - 0.5, -0.5]}
    margin = {"l": 0, "r": 0, "t": 8, "b": 0}
    height = HEADER_HEIGHT + ROW_HEIGHT * len(parts)
    drawn = figure(traces, x, y, height, showlegend=False, barmode="overlay", margin=margin, hovermode="closest")
    return drawn.update_layout(meta=caption(columns))


def _tiles(place: int, effects: list[Effect]) -> Trace:
    return {
        "type": "bar",
        "orientation": "h",
        "base": place - TILE_SHARE / 2,
        "x": [TILE_SHARE] * len(effects),
        "y": list(range(len(effects))),
        "width": TILE_SHARE,
        "marker": {"color": [_colour(effect) for effect in effects], "cornerradius": 6, "line": {"width": 0}},
        "hovertext": [_hover(effect) for effect in effects],
        "hovertemplate": "%{hovertext}<extra></extra>",
    }


def _words(place: int, effects: list[Effect]) -> Trace:
    """A trace of their own, so that they take the theme's colour. A bar's own text would not."""
    return {
        "x": [place] * len(effects),
        "y": list(range(len(effects))),
        "mode": "text",
        "text": [_text(effect) for effect in effects],
        "textfont": {"size": 11},
        "hoverinfo": "skip",
    }


def _axis(labels: list[str]) -> Trace:
    return {"tickvals": list(range(len(labels))), "ticktext": labels, "showgrid": False, "fixedrange": True}


def _header(column: Column, name_data: bool) -> str:
    if not name_data:
        return literal(column.question)
    return f"<b>{_lines(column.data, HEADER_LETTERS)}</b><br>{literal(column.question)}"


def _colour(effect: Effect) -> str:
    if effect.found is None:
        return faded(GREY, EMPTY_OPACITY)
    if effect.verdict not in (BETTER, WORSE):
        return faded(GREY, NO_VERDICT_OPACITY)
    depth = min(1, abs(effect.relative) / DEEPEST_AT)
    return faded(VERDICT_LOOKS[effect.verdict][0], round(PALEST + depth * (DEEPEST - PALEST), 2))


def _text(effect: Effect) -> str:
    found = effect.found
    if found is None:
        return f"<i>{effect.verdict}</i>"
    interval = f"{_signed(found.low)} to {_signed(found.high)}"
    words = f"<b>{_signed(found.difference)}</b><br>{interval}<br>{SHORT_VERDICTS[effect.verdict]}"
    # The page's own text colour: a chart's usual grey is too faint on a coloured tile.
    return f'<span style="fill:currentColor;fill-opacity:1">{words}</span>'


def _signed(value: float) -> str:
    """As in +.012: a tile has no room for the zero."""
    return f"{value:+.3f}".replace("0.", ".", 1).replace("-", "−")


def _hover(effect: Effect) -> str:
    found = effect.found
    if found is None:
        return _lines(effect.why, HOVER_LETTERS)
    change = f"{MEASURE} {found.reference:.4f} without, {found.reference + found.difference:.4f} with"
    return f"<b>{literal(effect.part.title)}: {effect.verdict}</b><br>{change} ({effect.relative:+.1%})"


def _lines(text: str, letters: int) -> str:
    return "<br>".join(map(literal, textwrap.wrap(text, letters)))
