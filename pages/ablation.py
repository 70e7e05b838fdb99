from dataclasses import replace

import pandas as pd
import streamlit as st

from tcncf.charts import comparison
from tcncf.studies import claims, statistics
from tcncf.studies.statistics import Measure
from tcncf.ui import study_panel, widgets
from tcncf.ui.widgets import plain

VERDICT_COLOURS = {
    claims.SUPPORTED: "blue",
    claims.PARTLY: "violet",
    claims.UNSUPPORTED: "orange",
    claims.CONTRADICTED: "red",
}
MARKS = {statistics.BETTER: ":blue[:material/arrow_upward:]", statistics.WORSE: ":red[:material/arrow_downward:]"}

widgets.heading(
    "Ablation", "Find out whether a component really helps, whom it helps, and whether the paper's claims hold."
)
found, chosen_measure = study_panel.choose_study(is_ablation=True)
study_id, arms = st.session_state["study"], found.arms


def comparison_controls() -> tuple[str, Measure, list[int]]:
    with st.container(horizontal=True):
        default, help_ = arms.index(found.default_reference), "The arm that the others are measured against."
        reference = st.selectbox(
            "Reference", arms, default, key=f"reference_{study_id}", help=help_, width=360, **widgets.KEPT
        )
        help_ = "HR counts a hit anywhere in the list; NDCG counts it for more near the top."
        metric = st.segmented_control(
            "Metric",
            ["HR", "NDCG"],
            default="NDCG",
            required=True,
            size="large",
            key="metric",
            help=help_,
            **widgets.KEPT,
        )
        help_ = "One factor size, or the average over all that every arm has finished."
        size = st.segmented_control(
            "Factors",
            ["All", *found.factor_sizes],
            default="All",
            required=True,
            size="large",
            key=f"size_{study_id}",
            help=help_,
            **widgets.KEPT,
        )
    return (
        reference,
        replace(chosen_measure, metric=metric.lower()),
        found.common_sizes(arms) if size == "All" else [int(str(size))],
    )


def show(rows: pd.DataFrame, reference: str, measure: Measure, name: str) -> None:
    widgets.chart(comparison.forest(rows, reference, measure), name)
    st.caption("95% intervals that pair users and count seed-to-seed variation, corrected for the number of rows.")
    if not rows["counts_seeds"].all():
        st.warning(statistics.ONE_SEED, icon=":material/casino:")


differences, who_gains, paper = st.tabs(
    ["Differences", "Who gains", "The paper's claims"], key="question", on_change="rerun"
)
if differences.open:
    with differences:
        reference, measure, sizes = comparison_controls()
        default = claims.TABLE_2 if set(claims.TABLE_2) < set(arms) else arms
        help_ = "The more arms you compare at once, the wider each interval must be."
        chosen = st.pills(
            "Arms", arms, selection_mode="multi", default=default, key=f"compared_{study_id}_{len(arms)}", help=help_
        )
        rows = statistics.against(found, chosen, reference, measure, sizes)
        if rows.empty:
            st.info("Choose an arm other than the reference, with finished runs at these sizes.")
        else:
            show(rows, reference, measure, "differences")
            for _, row in rows.iterrows():
                mark = MARKS.get(row["verdict"], ":gray[:material/remove:]")
                st.markdown(f"{mark} {plain(statistics.sentence(row['name'], reference, row, measure))}")
            widgets.section("The arms side by side")
            table = found.arms_table([reference, *rows["name"]], measure.k, measure.protocol, sizes)
            widgets.table(table)
            widgets.downloads(
                table.merge(
                    rows[["name", "difference", "low", "high", "verdict"]].rename(columns={"name": "arm"}), "left"
                ),
                "ablation",
            )
if who_gains.open:
    with who_gains:
        reference, measure, sizes = comparison_controls()
        groups, others = found.groups(), [arm for arm in arms if arm != reference]
        with st.container(horizontal=True):
            arm = st.selectbox(
                "Arm",
                others,
                others.index("tcncf") if "tcncf" in others else 0,
                help="The arm to look into.",
                width=360,
            )
            help_ = "Quarters by training interactions: the user's, or the held-out item's. Or a user attribute."
            grouping = st.selectbox("Divide users by", groups.columns, help=help_, width=260)
        rows = statistics.by_group(found, arm, reference, groups[grouping], measure, sizes) if arm else pd.DataFrame()
        if rows.empty:
            st.info(f"This needs two finished arms, and groups of at least {statistics.MIN_GROUP} users.")
        else:
            show(rows, reference, measure, "who-gains")
            widgets.downloads(rows.drop(columns="counts_seeds"), "who-gains")
        if groups is found.recorded_groups and found.plan.size.user_features:
            st.caption("A recorded study holds no user attributes. Add its data on the Data page to divide by them.")
if paper.open:
    with paper:
        st.caption(
            "The paper makes these claims on MovieLens-1M with sampled ranking. Effects are relative, averaged over "
            f"factor sizes, with 95% intervals corrected within each claim. {claims.OUR_READING}"
        )
        if found.runs["seed"].nunique() < 2:
            st.warning(statistics.ONE_SEED, icon=":material/casino:")
        judged = claims.judge(found, chosen_measure.protocol)
        for number, claim in enumerate(judged, 1):
            colour = VERDICT_COLOURS.get(claim.verdict, "gray")
            statement, evidence = st.container(border=True).columns([2, 3])
            statement.markdown(f"**{number}. {claim.statement}**\n\n:{colour}-badge[{claim.verdict}]")
            evidence.markdown("\n".join(f"- {plain(line)}" for line in claim.evidence))
        rows = pd.DataFrame(
            [(c.statement, c.verdict, " ".join(c.evidence)) for c in judged], columns=["claim", "verdict", "measured"]
        )
        widgets.downloads(rows, "claims")
study_panel.about(found, chosen_measure)
