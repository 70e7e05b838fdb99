from dataclasses import replace

import pandas as pd
import streamlit as st

from tcncf.charts import comparison
from tcncf.studies import claims
from tcncf.ui import study_panel, widgets

ML_1M = (6040, 3706, 1_000_209)
FIRST_SHOWN = ("tcncf", "ncf", *claims.RIVALS, "ease", "tcncf-time")

widgets.heading("Compare", "See how each model's accuracy changes with its size, and with the length of the list.")
found, measure = study_panel.choose_study(is_ablation=False)
measures, size = [replace(measure, metric=metric) for metric in ("hr", "ndcg")], found.plan.size
arms = list(dict.fromkeys(cell.arm for cell in found.plan.cells))


def of_chosen_arms(ks: tuple[int, ...]) -> pd.DataFrame:
    default = [arm for arm in arms if arm in FIRST_SHOWN] if len(arms) > len(FIRST_SHOWN) else arms
    help_ = "The models to draw. The leaderboard lists them all."
    key = f"arms_{st.session_state['study']}"
    shown = st.pills(
        "Models", arms, selection_mode="multi", default=default or arms, key=key, help=help_, **widgets.KEPT
    )
    table = found.table(ks, measure.protocol)
    return table[table["arm"].isin(shown)]


by_size, by_k, leaderboard, trade_offs = st.tabs(
    ["By factor size", "By k", "Leaderboard", "Trade-offs"], key="view", on_change="rerun"
)
if by_size.open:
    with by_size:
        table = of_chosen_arms((measure.k,))
        charts = st.columns(2)
        is_comparable = (size.users, size.items, size.interactions) == ML_1M and (measure.k, measure.protocol) == (
            10,
            "sampled",
        )
        help_ = f"Hollow markers, from {comparison.PUBLISHED_SOURCES}. Their splits break ties differently."
        published = is_comparable and st.toggle("Show published values", help=help_)
        for each, column in zip(measures, charts, strict=True):
            with column:
                widgets.chart(comparison.by_factors(table, arms, each, published), f"{each.metric}-by-factors")
        st.caption(
            "A band runs from the lowest seed to the highest. A dashed line is a model with no factor size."
            + " Hollow markers are published values." * published
        )
if by_k.open:
    with by_k:
        table = of_chosen_arms(tuple(range(1, 51)))
        if sizes := found.factor_sizes:
            factors = st.segmented_control(
                "Factors", sizes, default=sizes[-1], required=True, help="The factor size to draw."
            )
            table = table[table["factors"].isna() | (table["factors"] == factors)]
        for each, column in zip(measures, st.columns(2), strict=True):
            with column:
                widgets.chart(comparison.by_k(table, arms, each), f"{each.metric}-by-k")
if leaderboard.open:
    with leaderboard:
        board = found.leaderboard(measure.k, measure.protocol)
        widgets.table(
            board,
            height=460 if len(board) > 12 else "content",
            column_config={"seconds": st.column_config.NumberColumn(format="%.1f")},
        )
        widgets.downloads(board, "leaderboard")
if trade_offs.open:
    with trade_offs:
        table = of_chosen_arms((measure.k,))
        cost = st.pills(
            "Accuracy against",
            comparison.COSTS,
            default="train_seconds",
            required=True,
            format_func=lambda name: comparison.COSTS[name].partition(" (")[0],
            help="Coverage, novelty and popularity bias describe each user's top 10 over the whole catalogue.",
        )
        widgets.chart(comparison.trade_off(table, arms, measure, cost), f"ndcg-by-{cost}")
        st.caption("Each point is one factor size, averaged over seeds. Point at it to see which.")
study_panel.about(found, measure)
