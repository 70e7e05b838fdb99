from functools import partial

import pandas as pd
import streamlit as st

from tcncf import api
from tcncf.api import Comparison, Measure, Results, claims
from tcncf.core import exports
from tcncf.ui import map_view, study_panel, study_view, widgets
from tcncf.ui.study_tuning import show_tuning
from tcncf.ui.widgets import plain

VERDICT_COLOURS = {
    claims.SUPPORTED: "blue",
    claims.PARTLY: "violet",
    claims.UNSUPPORTED: "orange",
    claims.CONTRADICTED: "red",
}


def first_arms(found: Results) -> list[str]:
    return claims.TABLE_2 if set(claims.TABLE_2) < set(found.planned_arms) else found.planned_arms


def compare(found: Results, measure: Measure, arms: list[str]) -> Comparison:
    return study_panel.compare(found, measure, arms, study_panel.reference_in_address(found, found.arms))


def comparison_controls(comparison: Comparison) -> None:
    found = comparison.results
    help_ = "The arm that the others are measured against."
    study_panel.arm_control(found, "reference", found.planned_arms, comparison.reference, help_)
    if len(found.factor_sizes) > 1:
        st.segmented_control(
            "Factors",
            [study_panel.ALL_SIZES, *found.factor_sizes],
            required=True,
            format_func=lambda size: str(size).capitalize(),
            size="large",
            help="One factor size, or the average over all that the chosen arms have finished.",
            **study_view.control("size", study_panel.size_in_address(found)),
        )


def explain(comparison: Comparison, comparisons: int) -> None:
    st.caption(plain(comparison.caption(comparisons)))
    for note in comparison.notes:
        st.warning(plain(note), icon=":material/warning:")


def differences(found: Results, measure: Measure) -> None:
    help_ = "The more arms you compare at once, the wider each interval must be."
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    comparison = compare(found, measure, study_panel.choose_arms(found, first_arms(found), "Arms", help_))
    with controls:
        comparison_controls(comparison)
    rows = comparison.differences
    if rows.empty:
        st.info(
            " ".join(["Choose an arm other than the reference, with finished runs.", *map(plain, comparison.notes)])
        )
        study_panel.about(comparison)
        return

    forest = api.forest_plot(comparison)
    widgets.chart(forest, "differences")
    explain(comparison, len(rows))
    for (_, row), sentence in zip(rows.iterrows(), comparison.sentences, strict=True):
        # A cell of the map leads here with its arm named.
        is_asked_for = row["name"] == st.query_params.get("arm")
        text = f"**{plain(sentence)}**" if is_asked_for else plain(sentence)
        st.markdown(f"{study_panel.MARKS[row['verdict']]} {text}")
    widgets.section("The arms side by side")
    widgets.table(study_panel.with_short_names(comparison.table, found))
    with st.container(horizontal=True):
        widgets.download("CSV", partial(exports.to_csv, comparison.labelled(comparison.table)), "ablation.csv")
        help_ = "A table for a paper: the best in bold, with intervals and significance marks."
        widgets.download("LaTeX", partial(api.latex_table, comparison), "ablation.tex", help=help_)
        study_panel.figure_downloads(forest, "differences")
    study_panel.about(comparison)


def who_gains(found: Results, measure: Measure) -> None:
    reference = study_panel.reference_in_address(found, found.arms)
    others = [arm for arm in found.planned_arms if arm != reference]
    if not others:
        st.info("This needs a study with two arms or more.")
        return
    arm = study_view.one("arm", found.planned_arms, "tcncf", study_panel.NO_SUCH_ARM)
    if arm not in others:  # it has become the reference
        arm = others[0]
    groupings = list(found.groups())
    grouping = study_view.one("groups", groupings, groupings[0])
    comparison = compare(found, measure, [arm])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        study_panel.arm_control(found, "arm", others, arm, "The arm to look into.")
        comparison_controls(comparison)
        help_ = (
            "Quarters by training interactions: the user's, or those of their held-out items. The same sitting: "
            "by the time between a user's last two items. Or a user attribute."
        )
        st.selectbox("Divide users by", groupings, help=help_, width=220, **study_view.control("groups", grouping))

    rows = comparison.by_group(arm, grouping)
    if rows.empty:
        st.info(f"This needs two finished arms, and groups of at least {api.MIN_GROUP} users.")
    else:
        forest = api.forest_plot(comparison, (arm, grouping))
        widgets.chart(forest, "who-gains")
        explain(comparison, len(rows))
        table = rows.drop(columns="counts_seeds").rename(columns={"name": grouping})
        with st.container(horizontal=True):
            labelled = comparison.labelled(table.assign(arm=arm), len(rows))
            widgets.download("CSV", partial(exports.to_csv, labelled), "who-gains.csv")
            latex = partial(exports.to_latex, table, forest.layout.meta)
            widgets.download("LaTeX", latex, "who-gains.tex")
            study_panel.figure_downloads(forest, "who-gains")
    if left_out := comparison.users_left_out(grouping):
        st.caption(f"{left_out:,} users are left out: their group has fewer than {api.MIN_GROUP}, or they have none.")
    if found.groups() is found.recorded_groups and found.plan.size.user_features:
        st.caption("A recorded study holds no user attributes. Add its data on the Data page to divide by them.")
    study_panel.about(comparison, (arm, grouping))


def papers_claims(found: Results, measure: Measure) -> None:
    caption = claims.caption(found, measure.protocol)
    st.caption(plain(caption))
    judged = claims.judge(found, measure.protocol)
    if any(claim.verdict == claims.NO_VERDICT for claim in judged):
        st.warning(api.ONE_SEED, icon=":material/casino:")
    for number, claim in enumerate(judged, 1):
        colour = VERDICT_COLOURS.get(claim.verdict, "gray")
        statement, evidence = st.container(border=True).columns([2, 3])
        statement.markdown(f"**{number}. {claim.statement}**\n\n:{colour}-badge[{claim.verdict}]")
        evidence.markdown("\n".join(f"- {plain(line)}" for line in claim.evidence))
    rows = [(claim.statement, claim.verdict, " ".join(claim.evidence)) for claim in judged]
    table = pd.DataFrame(rows, columns=["claim", "verdict", "measured"])
    notes = " ".join([caption, *found.notes])
    with st.container(horizontal=True):
        labelled = table.assign(**found.about(measure.protocol), notes=notes)
        widgets.download("CSV", partial(exports.to_csv, labelled), "claims.csv")
        widgets.download("LaTeX", partial(exports.to_latex, table, notes), "claims.tex")
    head_start(found)
    study_panel.about(compare(found, measure, study_panel.arms_in_address(found, first_arms(found))))


def head_start(found: Results) -> None:
    """Beside the verdicts, where a study of the same data has trained both models as the paper does."""
    race = api.head_start.recorded_on(found.plan.data_key)
    if race is None:
        return
    widgets.section("Under the paper's own settings, does the lead last?")
    words, picture = st.columns([2, 3], gap="large")
    with words:
        for sentence in api.head_start.findings(race):
            st.markdown(plain(sentence))
        st.caption(f"**Recorded.** {plain(race.provenance)}")
    with picture:
        study_panel.figure(api.curves(race, "epoch"), "head-start")


def tuning(found: Results, measure: Measure) -> None:
    show_tuning(found.plan)


widgets.heading(
    "Ablation", "Find out when a component really helps, whom it helps, and whether the paper's claims hold."
)
of_a_study = {"Differences": differences, "Who gains": who_gains, "The paper's claims": papers_claims, "Tuning": tuning}
first_tab = "Differences" if "study" in st.query_params else "The map"
with study_view.open_tab(["The map", *of_a_study], first_tab) as label:
    if label in of_a_study:
        of_a_study[label](*study_panel.choose_study(is_ablation=True))
    else:
        map_view.show()
