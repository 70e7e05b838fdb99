import streamlit as st

from tcncf.ui import address, form_choices, pickers, run_actions, run_panel, stage, widgets
from tcncf.ui.settings_form import settings_form

# The controls stay in view while the stage scrolls, and are packed closely enough for a projector's 800 pixels.
STYLE = """<style>
@media (min-width: 641px) {
    [data-testid="stColumn"]:has(.st-key-controls) {
        position: sticky; top: 3.9rem; align-self: flex-start; flex: 0 0 19.5rem;
        max-height: calc(100vh - 4.2rem); overflow: hidden auto; scrollbar-width: thin;
    }
    [data-testid="stColumn"]:has(.st-key-stage) { flex: 1 1 0; min-width: 18rem; }
}
.st-key-stage { scroll-margin-top: 4rem; }
.st-key-status, .st-key-curve_heading, .st-key-list_heading { min-height: 2.7rem; }
.st-key-status > :nth-child(2) { flex: 1 1 12rem; }
.st-key-list_heading [data-testid="stSlider"] { margin: -0.2rem 1.4rem -1.3rem; }
</style>"""
# On a phone the stage is below the controls. The run's id makes the browser do this once for each run.
SCROLL_TO_RUN = """<script>/* {} */
if (innerWidth <= 640) document.querySelector(".st-key-stage").scrollIntoView();
</script>"""

state = st.session_state
is_picked = "next_run" in state
is_asked_for = is_picked or "run" in st.query_params

left, right = st.columns([1, 3], gap="medium")
with left:
    widgets.heading("Train", "Choose a model and watch it learn.")
    st.html(STYLE)
    controls = st.container(key="controls", gap=11)
with right.container(key="stage", gap="xsmall"):
    notices = st.container()
    top_row = st.container()
    panel = st.container(gap="xsmall")

if form_choices.is_address_behind():
    address.write("run", state.get("chosen_run"))
    address.write("overlay", state.get("overlaid"))
if is_picked:
    address.write("epoch", None)
    address.write("user", None)
runs = run_panel.listed_runs()
with notices:
    watched = pickers.wanted_run(runs)
    choices = form_choices.current(watched[1] if watched else None, is_asked_for)
# The form goes along to the run that is picked, unless it holds a model that has not been started.
if watched and is_picked and state.get("form_is_of_run"):
    form_choices.take_from(watched[1])
with controls:
    chosen = settings_form(choices, notices)
state["form_is_of_run"] = watched is not None and run_panel.is_of(chosen, watched[1])

if watched is None:
    with panel:
        st.space("small")
        st.markdown("**The model you have chosen**")
        if chosen is not None:
            stage.diagram(chosen, None)
        with st.container(border=True, height=300, vertical_alignment="center"):
            invitation = "Press **Start training**. Each channel's curve will grow here, beside one user's list."
            st.markdown(f":gray[:material/show_chart: {invitation}]", text_alignment="center")
else:
    run, record = watched
    first, second, third = top_row.columns([8.5, 6.5, 4], vertical_alignment="bottom")
    with first:
        pickers.run_picker(runs, run, "The run to watch. Runs go on when you leave the page.")
    with second:
        overlaid = run_panel.choose_overlay(runs, run, record, notices)
    with third:
        what_if = None if run_panel.missing_part(record) else run_actions.what_if_menu(run, record)
    if what_if is not None:
        with notices, widgets.errors_shown():
            what_if()
    with panel:
        run_panel.run_panel(run, overlaid, chosen)
    if is_asked_for:
        st.html(SCROLL_TO_RUN.format(run.id), unsafe_allow_javascript=True)
if chosen is not None:
    with right:
        stage.data_remarks(chosen)
