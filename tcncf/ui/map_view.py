"""The map, on the Ablation page: a card for each data set, and a button for a column of the user's own."""

from functools import partial
from itertools import groupby
from typing import Any

import streamlit as st

from tcncf import api
from tcncf.api import Dataset, MapColumn, MapPart, Plan
from tcncf.charts.effect_map import tiles
from tcncf.core import exports, registry
from tcncf.core.errors import worded
from tcncf.ui import pickers, study_panel, study_progress, widgets
from tcncf.ui.commands import show_command
from tcncf.ui.new_study import choose_question, new_study
from tcncf.ui.widgets import plain

# The least that holds three columns of tiles.
CARD_WIDTH = 350
CARDS_IN_A_ROW = 3


def show() -> None:
    if started := st.session_state.pop("next_study", None):
        _after_start(started)
    columns = api.map_columns()
    with st.container(horizontal=True, vertical_alignment="center"):
        purpose = "**When does each part help?** Click a tile to see the comparison behind it."
        st.markdown(purpose if columns else "**When does each part help?**", width="stretch")
        if st.button("New study", icon=":material/add:"):
            new_study(is_ablation=True)
        if st.button("Map my data", icon=":material/add_column_right:", type="primary"):
            _new_column()
    if not columns:
        st.info(
            "The map has no column yet. **Map my data** adds each channel and sampler to NCF in turn, "
            "on the data and the question that you choose.",
            icon=":material/grid_on:",
        )
        return

    for column in columns:
        if column.study and not column.results.is_recorded and not column.results.missing.empty:
            st.caption(plain(column.results.plan.name))
            study_progress.follow(column.study, len(column.results.runs))
    asked = {column.results.question for column in columns}
    questions = [split for name, split in registry.components("split").items() if name in asked]
    st.caption(" &nbsp; ".join(f"**{plain(split.title)}:** {plain(split.summary)}" for split in questions))
    parts = api.map_parts(columns)
    cards = st.grid(CARDS_IN_A_ROW, min_column_width=CARD_WIDTH, border=True)
    for (key, source), of_data in groupby(columns, lambda column: (column.results.plan.data_key, column.source)):
        with cards.cell():
            _card(list(of_data), parts, key=f"map_{key}_{source}")
    st.caption(f"{api.MAP_CAPTION} A deeper colour is a larger relative change.")
    with st.container(horizontal=True):
        widgets.download("CSV", lambda: exports.to_csv(api.map_table()), "map.csv")
        if any(column.outcome for column in columns):
            widgets.download("Winners", lambda: exports.to_csv(api.map_winners()), "winners.csv", help="As CSV.")
        study_panel.figure_downloads(tiles(columns, parts), "map")


def _card(columns: list[MapColumn], parts: list[MapPart], key: str) -> None:
    st.markdown(f"**{plain(columns[0].data)}** :gray-badge[{columns[0].source}]")
    st.plotly_chart(
        tiles(columns, parts, name_data=False),
        key=key,
        on_select=partial(_open_cell, key, columns, parts),
        selection_mode="points",
        config={"displayModeBar": False},
    )
    _winners(columns, key)
    budgets = {column.question: column.budget for column in columns}
    if len(set(budgets.values())) == 1:
        st.caption(f"Budget: {columns[0].budget}.")
    else:
        st.caption("  \n".join(f"**{question}**: {budget}." for question, budget in budgets.items()))
    for column in columns:
        if column.results.missing_note:
            st.caption(f"**{column.question}.** {plain(column.results.missing_note)}")
        for why, titles in column.reasons(parts).items():
            st.caption(f"**{column.question}.** {_reason(titles, why)}")


def _winners(columns: list[MapColumn], key: str) -> None:
    outcomes = {column: column.outcome for column in columns if column.outcome}
    if not outcomes:
        return
    help_ = "Our preset for the question, with its own recipe, against the rival with the best full NDCG@10."
    st.markdown("**Which whole model wins?**", help=help_)
    for column, outcome in outcomes.items():
        with st.container(horizontal=True, vertical_alignment="top", wrap=False):
            mark = study_panel.MARKS[outcome.found.verdict]
            st.markdown(f"{mark} **{column.question}:** {plain(outcome.sentence)}", width="stretch")
            st.button(
                "Open",
                key=f"{key}_{column.results.question}",
                type="tertiary",
                icon=":material/chevron_right:",
                icon_position="right",
                help="Every rival against ours, with intervals.",
                on_click=_open_comparison,
                args=(column, outcome.rival, outcome.ours, outcome.rivals),
            )


def _open_comparison(column: MapColumn, arm: str, reference: str, arms: list[str]) -> None:
    """`arms` are those that the map corrects for, so that the interval there is the one shown here."""
    assert column.study
    measure = {"ranking": "full", "metric": "ndcg", "k": "10"}
    study_panel.open_study(column.study.id, tab="Differences", reference=reference, arm=arm, arms=arms, **measure)


def _open_cell(key: str, columns: list[MapColumn], parts: list[MapPart]) -> None:
    for point in st.session_state[key].selection.points:
        column = columns[point["curve_number"]]
        effect = column.effect_of(parts[point["point_index"]])
        if effect.found:
            _open_comparison(column, effect.arm, effect.reference, column.arms_of_parts)
        else:
            st.toast(plain(f"{effect.part.title}: {effect.why}"), icon=":material/block:")


def _after_start(study_id: str) -> None:
    """A column fills in where it is. Any other study opens."""
    if not api.is_map_study(api.open_study(study_id).plan):
        study_panel.open_study(study_id, tab="Differences")
        st.rerun()


@study_progress.dialog("Map my data", width="medium")
def _new_column() -> None:
    with widgets.errors_shown():
        data = pickers.choose_data("study_data")
        plan = api.plan_map(data, **_choices(data))
        _summary(plan)
        if st.button("Start", type="primary", icon=":material/play_arrow:", width="stretch"):
            study_progress.start(plan)
        with st.expander("The same, as a command"):
            show_command(plan.command)


def _choices(data: Dataset) -> dict[str, Any]:
    choices = choose_question(data)
    left, right = st.columns(2)
    help_ = "More seeds narrow the intervals: with three, a small effect seldom shows."
    seeds = left.number_input("Seeds", value=3, step=1, help=help_)
    help_ = "With 0, every arm trains with NCF's defaults. With more, each is tuned on validation first."
    trials = right.number_input("Trials", value=0, step=1, help=help_)
    help_ = "Also trains our preset for this question, the paper's TCNCF, and the other models that suit it."
    rivals = st.toggle("With rivals, to see which whole model wins", help=help_)
    return choices | {"seeds": seeds, "trials": trials, "rivals": rivals}


def _summary(plan: Plan) -> None:
    budget = api.budget_of(plan)
    st.markdown(f"**{len(plan.cells)} runs** ({budget}): about {widgets.duration(api.seconds_left(plan))}.")
    for why in dict.fromkeys(plan.left_out.values()):
        titles = [MapPart.from_key(key).title for key, reason in plan.left_out.items() if reason == why]
        st.caption(f"**Left out.** {_reason(titles, why)}")
    for note in plan.notes:
        st.caption(plain(worded(note, "app")))


def _reason(titles: list[str], why: str) -> str:
    return plain(f"{', '.join(titles)}: {why}")
