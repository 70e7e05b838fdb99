import streamlit as st

from tcncf.ui import data_import, pickers, widgets
from tcncf.ui.data_profile import profile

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
        profile(data)
for tab, form in zip(
    tabs[1:], (data_import.upload_form, data_import.download_form, data_import.generate_form), strict=True
):
    if tab.open:
        with tab, widgets.errors_shown():
            form()
