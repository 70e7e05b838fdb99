"""A run's test results, and how they differ from another run's."""

from contextlib import suppress
from typing import Any

import streamlit as st

from tcncf import api
from tcncf.api import Record, Run
from tcncf.core import registry
from tcncf.core.errors import UserError
from tcncf.ui import run_actions, widgets
from tcncf.ui.commands import show_command
from tcncf.ui.widgets import plain

_RANKINGS = {"sampled": "against 100 items the user never touched", "full": "among all unseen items"}


def results(run: Run, record: Record, can_train: bool) -> None:
    if record.test:
        _test(record, record.test)
        with suppress(UserError):  # without its data or its plug-in, the figures stand alone
            st.caption(plain(_about_the_question(record.data_key, dict(record.settings))))
    else:
        st.caption("This run trained on everything, so nothing is left to test it on.")
    with widgets.errors_shown(), st.container(horizontal=True):
        if st.button("See what it recommends", icon=":material/person_search:"):
            widgets.go("recommend", run)
        if can_train:
            run_actions.on_everything_button(run, record)
    st.caption("The command that repeats this run:")
    show_command(api.command_for(record))


def difference_sentence(run: Run, label: str, reference: Run, reference_label: str) -> str:
    """In Markdown. It is about the ranking that the curves use."""
    ranking = "sampled" if "sampled" in (run.record.test or {}) else "full"
    found = api.paired_difference(run, reference, ranking)
    verdict = {"better": "beats", "worse": "falls behind"}.get(found.direction, "cannot be told apart from")
    return (
        f"**{plain(label)}** {verdict} **{plain(reference_label)}**: "
        f"{found.difference:+.3f} in {ranking} test NDCG@10 (95% interval {found.low:+.3f} to {found.high:+.3f}, "
        "paired over users). That is with one seed each; a study on the Ablation page tries several."
    )


@st.cache_data(max_entries=100, show_spinner=False)
def _about_the_question(data_key: str, settings: dict[str, Any]) -> str:
    data = api.load(data_key)
    return " ".join([api.question_division(data, settings), *api.question_limits(data, settings)])


def _test(record: Record, test: dict[str, dict[str, float]]) -> None:
    question = registry.find("split", record.settings.split)
    if question is not None:
        st.markdown(f"**{question.summary}**")
    for (ranking, means), column in zip(test.items(), st.columns(len(test), border=True), strict=True):
        among = "among the new items" if record.settings.split == "new-items" else _RANKINGS.get(ranking, "")
        column.markdown(f"**Test, {plain(ranking)}** :gray[{among}]")
        with column.container(horizontal=True, gap="medium"):
            for key, title in api.metrics_of(record).items():
                metric = registry.get("metric", key.partition("@")[0])
                margin = f"± {means[f'{key}_margin']:.3f}"
                look: dict[str, Any] = {"delta_color": "off", "delta_arrow": "off", "width": "content"}
                st.metric(title, f"{means[key]:.3f}", margin, help=metric.summary, **look)
        column.caption(f"95% intervals over {means['users']:,.0f} users.")
