import streamlit as st

from tcncf import api
from tcncf.data import sources
from tcncf.data.dataset import Dataset
from tcncf.ui import data_import, pickers, visitors, widgets
from tcncf.ui.data_profile import profile
from tcncf.workspace import store


@st.dialog("Delete for good?")
def confirm_delete(data: Dataset) -> None:
    runs = sum(record.data_key == data.key for _, record in store.all_runs()[0])
    also = f", with the {runs} run{'s' * (runs > 1)} and any studies made on it" if runs else ""
    st.markdown(f"This removes **{widgets.plain(data.name)}** from the workspace{also}. Your own files stay.")
    if st.button("Yes, delete", type="primary"):
        with widgets.errors_shown():
            api.delete_data(data.key)
            st.rerun()


widgets.heading("Data", "Choose a data set or bring your own, and see what is in it.")
if saved := st.session_state.pop("saved_data", None):
    pickers.remember_data(saved)
    st.session_state["data_view"] = "Explore"
    st.toast(f"Saved {widgets.plain(saved.name)}.", icon=":material/check:")

tabs = st.tabs(["Explore", "Upload", "MovieLens", "Generate"], key="data_view", on_change="rerun")
if tabs[0].open:
    with tabs[0]:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            with st.container(width=360):
                data = pickers.choose_data()
            if st.button("Train on it", icon=":material/play_arrow:"):
                st.switch_page(widgets.page_path("train"))
            is_stored = st.session_state["chosen_data"] not in sources.SHIPPED
            if is_stored and not visitors.is_shared() and st.button("Delete", icon=":material/delete:"):
                confirm_delete(data)
        profile(data)
for tab, form in zip(
    tabs[1:], (data_import.upload_form, data_import.download_form, data_import.generate_form), strict=True
):
    if tab.open:
        with tab, widgets.errors_shown():
            form()
