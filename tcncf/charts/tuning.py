"""How the trials of one search went."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go

from tcncf.charts.style import BLUE, GREEN, GREY, Trace, faded, figure

# By the kind of trial, in the order of drawing.
_LINES: dict[str, Trace] = {
    "pruned": {"color": faded(GREY, 0.7), "width": 1.5, "dash": "dot"},
    "finished": {"color": GREY, "width": 1.5},
    "the defaults": {"color": BLUE, "width": 2.5},
    "chosen": {"color": GREEN, "width": 3},
}


def trial_curves(trials: pd.DataFrame, curves: Mapping[int, Sequence[float]]) -> go.Figure:
    """`curves` are by trial: its validation NDCG@10 after each epoch. A cross marks where one was pruned."""
    kinds = {}
    for number, state in zip(trials["trial"], trials["state"], strict=True):
        kinds[number] = "the defaults" if number == 1 and state == "finished" else state
    traces = []
    for kind, line in _LINES.items():
        numbers = [number for number in kinds if kinds[number] == kind]
        for number in numbers:
            curve = list(curves[number])
            end_size = 8 if kind == "pruned" else 0
            trace = {
                "type": "scatter",
                "mode": "lines+markers",
                "x": list(range(1, len(curve) + 1)),
                "y": curve,
                "name": kind,
                "legendgroup": kind,
                "showlegend": bool(number == numbers[0]),
                "line": line,
                "marker": {"symbol": "x", "size": [0] * (len(curve) - 1) + [end_size], "line": {"width": 0}},
                "hovertemplate": f"trial {number}, epoch %{{x}}: %{{y:.4f}}<extra></extra>",
            }
            traces.append(trace)
    return figure(traces, {"title": "Epoch", "tickformat": "d"}, "Validation NDCG@10", showlegend=True)
