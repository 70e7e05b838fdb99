"""How a question divides a data set. Each chart takes rows of `api.question_table`."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tcncf.charts.style import BLUE, GREY, ORANGE, RED, Trace, faded, figure, literal, ranked_axis

# A colour and a marker for each role.
ROLE_LOOKS = {
    "train": (BLUE, "circle"),
    "validation": (ORANGE, "diamond"),
    "test": (RED, "star"),
    "out of reach": (GREY, "x"),
}
HEIGHT = 340
TIME_BINS = 80
SHOWN_USERS = 14
SHOWN_STEPS = 24
MAX_POINTS = 5000


def is_cut_by_time(rows: pd.DataFrame) -> bool:
    """Whether all training comes before all testing."""
    if "time" not in rows:
        return False
    latest_trained = rows.loc[rows["role"] == "train", "time"].max()
    earliest_tested = rows.loc[rows["role"] == "test", "time"].min()
    return pd.notna(earliest_tested) and latest_trained < earliest_tested


def over_time(rows: pd.DataFrame) -> go.Figure:
    """Every dated interaction, stacked by role, with a line where the test begins."""
    bins = pd.cut(rows["time"], TIME_BINS)
    counts = rows.groupby([bins, "role"], observed=False).size().unstack()
    middles = bins.cat.categories.mid
    traces = [
        {"type": "bar", "x": middles, "y": counts[role].to_numpy(), "name": role, "marker": {"color": colour}}
        for role, (colour, _) in ROLE_LOOKS.items()
        if counts[role].any()
    ]
    cut = rows.loc[rows["role"].isin(["train", "validation"]), "time"].max()
    chart = figure(traces, "Time", "Interactions", HEIGHT, barmode="stack", bargap=0.1, legend_traceorder="normal")
    return chart.add_vline(cut, line={"color": GREY, "dash": "dash"})


def latest_of_some_users(rows: pd.DataFrame) -> go.Figure:
    """A row of marks for each of a few users, who are spread evenly through the list of all."""
    everyone = rows["user"].cat.categories
    places = np.linspace(0, len(everyone) - 1, min(SHOWN_USERS, len(everyone))).round().astype(int)
    users = everyone[places]
    shown = rows[rows["user"].isin(users)]
    from_the_end = shown.groupby("user").cumcount(ascending=False)
    marks = shown.assign(x=from_the_end, y=users.get_indexer(shown["user"]), text=shown["item"])
    ticks = [0, *range(4, SHOWN_STEPS, 5)]
    x = {
        "title": "Counted from the last",
        "range": [SHOWN_STEPS - 0.4, -0.6],
        "tickvals": ticks,
        "ticktext": [str(tick + 1) for tick in ticks],
        "showgrid": False,
    }
    y = ranked_axis(users.tolist(), 12) | {"title": "User"}
    return figure(role_marks(marks[from_the_end < SHOWN_STEPS], size=9), x, y, HEIGHT, showlegend=True)


def timeline(steps: pd.DataFrame) -> go.Figure:
    """One user's rows, with a column of titles."""
    has_times = "time" in steps and steps["time"].notna().any()
    # An undated interaction counts as the oldest.
    when = steps["time"].fillna(steps["time"].min()) if has_times else 0
    marks = steps.assign(x=np.arange(1, len(steps) + 1), y=when, text=steps["title"]).tail(MAX_POINTS)
    y = {"title": "Time", "visible": bool(has_times)}
    return figure(role_marks(marks, size=7), "Interactions, in order", y, HEIGHT, showlegend=True)


def sittings(shares: pd.Series) -> go.Figure:
    """`shares` of the tested users, by how long after their previous item the test item came."""
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": shares.to_numpy(),
        "marker": {"color": faded(RED, 0.85)},
        "texttemplate": "%{x:.0%}",
        "textposition": "outside",
        "hoverinfo": "skip",
    }
    x = {"visible": False, "range": [0, 1.15]}
    return figure([bars], x, ranked_axis(shares.index.tolist()), 40 + 32 * len(shares))


def role_marks(marks: pd.DataFrame, size: int) -> list[Trace]:
    """A trace for each role among rows with x, y and text. What is held out is drawn larger."""
    traces = []
    for role, (colour, symbol) in ROLE_LOOKS.items():
        rows = marks[marks["role"] == role]
        if rows.empty:
            continue
        is_held_out = role in ("validation", "test")
        marker = {"color": colour, "symbol": symbol, "size": size + 5 if is_held_out else size}
        traces.append(
            {
                "x": rows["x"],
                "y": rows["y"],
                "name": role,
                "mode": "markers",
                "marker": marker,
                "text": [literal(text) for text in rows["text"]],
                "hovertemplate": "%{text}",
            }
        )
    return traces
