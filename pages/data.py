import streamlit as st

from tcncf import api
from tcncf.ui import data_import, data_upload, pickers, split_view, visitors, widgets
from tcncf.ui.data_profile import profile


@st.dialog("Rename this data set")
def rename(data: api.Dataset) -> None:
    with st.form("rename", border=False):
        help_ = "Its runs and studies stay with it."
        name = st.text_input("Name", data.name, max_chars=api.MAX_NAME_LETTERS, help=help_)
        if st.form_submit_button("Save name", type="primary"):
            with widgets.errors_shown():
                st.session_state["shown_data"] = api.rename_data(data, name)
                st.rerun()


@st.dialog("Delete for good?")
def confirm_delete(data: api.Dataset) -> None:
    runs = len(api.runs_on_data(data.key))
    also = ""
    if runs:
        also = f", with the {runs} {'run' if runs == 1 else 'runs'} and any studies made on it"
    st.markdown(f"This removes **{widgets.plain(data.name)}** from the workspace{also}. Your own files stay.")
    if st.button("Yes, delete", type="primary"):
        with widgets.errors_shown():
            api.delete_data(data)
            st.rerun()


def explore() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=360):
            data = pickers.choose_data()
        if st.button("Train on it", icon=":material/play_arrow:"):
            split_view.go_to_train()
        if st.session_state["chosen_data"] not in api.SHIPPED and not visitors.is_shared():
            if st.button("Rename", icon=":material/edit:"):
                rename(data)
            if st.button("Delete", icon=":material/delete:"):
                confirm_delete(data)
    profile(data)


TABS = {
    "Explore": explore,
    "Upload": data_upload.upload_form,
    "MovieLens": data_import.download_form,
    "Generate": data_import.generate_form,
}

widgets.heading("Data", "Choose a data set or bring your own, and see what is in it.")
if shown := st.session_state.pop("shown_data", None):
    pickers.remember_data(shown)
    st.session_state["data_view"] = "Explore"
if message := st.session_state.pop("data_message", None):
    st.toast(widgets.plain(message), icon=":material/check:")

for tab, draw in zip(st.tabs(list(TABS), key="data_view", on_change="rerun"), TABS.values(), strict=True):
    if tab.open:
        with tab, widgets.errors_shown():
            draw()
