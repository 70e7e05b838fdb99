import streamlit as st

from tcncf import api
from tcncf.api import teaching
from tcncf.charts import lessons as charts
from tcncf.ui import widgets
from tcncf.ui.data_import import recipe_controls
from tcncf.ui.lessons.shared import once, one_of

FIRST_RECIPE = api.Recipe(history=4, attribute_signal=0.9)


def show() -> None:
    title = one_of("Channel", ["AIP", "Time"], "channel", "The channel to add to NCF's two.")
    channel = title.lower()
    recipe = recipe_controls(FIRST_RECIPE)
    outcomes = once(
        (recipe, channel),
        "Training two networks",
        lambda progress: teaching.experiment.with_and_without(api.generate(recipe), channel, progress),
    )
    gap = teaching.experiment.gap(outcomes)
    with st.container(horizontal=True):
        for label, outcome in outcomes.items():
            st.metric(f"{label.capitalize()} {title}", f"{outcome.hits.mean():.3f}", border=True, help="Test HR@10.")
        st.metric("Gap", f"{gap.difference:+.3f}", border=True, help="The difference between the two.")
    verdicts = {"better": f"{title} helps", "worse": f"{title} hurts"}
    st.markdown(
        f"With this one seed, **{verdicts.get(gap.direction, 'there is no detectable difference')}**: "
        f"the gap's 95% interval over users is {gap.low:+.3f} to {gap.high:+.3f}."
    )
    curves = {f"{label} {title}": outcome.curve for label, outcome in outcomes.items()}
    widgets.chart(charts.learning_curves(curves, channel), "gap")
