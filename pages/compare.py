from collections.abc import Callable
from functools import partial

import streamlit as st

from tcncf import api
from tcncf.charts import comparison as charts
from tcncf.core import exports
from tcncf.ui import study_panel, study_view, widgets
from tcncf.ui.study_tuning import show_tuning

# The models of the paper's figures 2 to 5.
PAPERS_FIGURE = ("tcncf", "ncf", *api.claims.RIVALS)
# A recorded study opens on those alone, and so does a user's with more arms than this.
MOST_ARMS_AT_FIRST = 8
TALL_TABLE_ROWS = 12

widgets.heading("Compare", "See how each model's accuracy changes with its size, and with the length of the list.")
found, measure = study_panel.choose_study(is_ablation=False)
curves = partial(api.curves, found, k=measure.k, protocol=measure.protocol)
metrics = ["hr", "ndcg" if measure.metric == "hr" else measure.metric]


def first_arms() -> list[str]:
    of_the_paper = [arm for arm in found.planned_arms if arm in PAPERS_FIGURE]
    wants_all = not found.is_recorded and len(found.planned_arms) <= MOST_ARMS_AT_FIRST
    is_papers_figure = found.question == "last" and len(of_the_paper) > 1 and not api.is_map_study(found.plan)
    return of_the_paper if is_papers_figure and not wants_all else found.planned_arms


def choose_arms() -> list[str]:
    arms = study_panel.choose_arms(found, first_arms(), "Models", "The models to draw. The leaderboard lists them all.")
    if not set(arms) & set(found.arms):
        st.info("Choose a model that has a finished run.", icon=":material/touch_app:")
        st.stop()
    return arms


def by_size() -> None:
    arms = choose_arms()
    published = charts.has_published_values(found, measure) and study_view.one("published", [True, False], False)
    for metric, column in zip(metrics, st.columns(2), strict=True):
        with column:
            study_panel.figure(curves("factors", metric, arms=arms, published=published), f"{metric}-by-factors")
    st.caption("A band runs from the lowest seed to the highest. A dashed line is a model with no factor size.")
    if charts.has_published_values(found, measure):
        help_ = f"Hollow markers, from {charts.PUBLISHED_SOURCES}. Their splits break ties differently."
        st.toggle("Show published values, as hollow markers", help=help_, **study_view.control("published", published))


def choose_size(arms: list[str]) -> int | None:
    if not found.factor_sizes:
        return None
    largest = max(found.common_sizes(arms) or found.factor_sizes)
    size = study_view.one("size", found.factor_sizes, largest)
    help_ = "The factor size to draw."
    st.segmented_control("Factors", found.factor_sizes, required=True, help=help_, **study_view.control("size", size))
    return size


def by_k() -> None:
    arms = choose_arms()
    size = choose_size(arms)
    for metric, column in zip(metrics, st.columns(2), strict=True):
        with column:
            study_panel.figure(curves("k", metric, arms=arms, factors=size), f"{metric}-by-k")


def by_epoch() -> None:
    if found.by_epoch().empty:
        st.info(
            "This study's runs were not validated after each epoch. For curves, press **New study**, "
            "and leave validation on and **Trials** at 0.",
            icon=":material/show_chart:",
        )
        return
    arms = choose_arms()
    size = choose_size(arms)
    if found.only(arms, None if size is None else [size]).by_epoch().empty:
        st.info("Choose a model that trains in epochs.", icon=":material/touch_app:")
        return
    for metric, column in zip(("hr", "ndcg"), st.columns(2), strict=True):
        with column:
            study_panel.figure(api.curves(found, "epoch", metric, arms=arms, factors=size), f"{metric}-by-epoch")
    st.caption(
        "Measured on validation during training, so the ranking, metric and k above do not apply. "
        "A line ends where the first of its seeds stopped."
    )


def leaderboard() -> None:
    board = found.leaderboard(measure.k, measure.protocol)
    widgets.table(
        study_panel.with_short_names(board, found),
        height=460 if len(board) > TALL_TABLE_ROWS else "content",
        column_config={"seconds": st.column_config.NumberColumn(format="%.1f")},
    )
    labelled = board.assign(**found.about(measure.protocol), notes=" ".join(found.notes))
    with st.container(horizontal=True):
        widgets.download("CSV", partial(exports.to_csv, labelled), "leaderboard.csv")
        latex = partial(api.latex_leaderboard, found, measure.k, measure.protocol)
        widgets.download("LaTeX", latex, "leaderboard.tex", help="The metrics, with the best of each in bold.")


def trade_offs() -> None:
    arms = choose_arms()
    cost = study_view.one("cost", found.costs, found.costs[0])
    st.pills(
        "Accuracy against",
        found.costs,
        required=True,
        format_func=lambda name: charts.COST_TITLES[name].partition(" (")[0],
        help="Coverage, novelty and popularity bias describe each user's top 10 over the whole catalogue.",
        **study_view.control("cost", cost),
    )
    study_panel.figure(curves(cost, measure.metric, arms=arms), f"{measure.metric}-by-{cost}")
    st.caption("Each point is one factor size, averaged over seeds. Point at it to see which.")


views: dict[str, Callable[[], None]] = {
    "By factor size": by_size,
    "By k": by_k,
    "By epoch": by_epoch,
    "Leaderboard": leaderboard,
    "Trade-offs": trade_offs,
    "Tuning": partial(show_tuning, found.plan),
}
with study_view.open_tab(list(views)) as label:
    views[label]()
shown = study_panel.arms_in_address(found, first_arms())
study_panel.about(study_panel.compare(found, measure, shown, study_panel.reference_in_address(found, shown)))
