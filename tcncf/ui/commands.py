"""A command line on a page, which runs as shown and can be copied."""

import os
import re

import streamlit as st

from tcncf.core import console
from tcncf.core.paths import home
from tcncf.ui import visitors

# Streamlit's own copy button goes with `client.disableDataExport`, and needs HTTPS on a shared app.
_HTML = '<button type="button" aria-label="Copy the command">Copy</button>'
_CSS = """
button {
    width: 4.6rem; height: 2.5rem; cursor: pointer;
    font: inherit; font-size: 0.875rem; color: var(--st-text-color); background: transparent;
    border: 1px solid var(--st-border-color); border-radius: var(--st-button-radius);
}
button:hover, button:focus-visible { color: var(--st-primary-color); border-color: var(--st-primary-color); }
"""
_SCRIPT = """
export default function ({ data, parentElement }) {
    const button = parentElement.querySelector("button");
    button.onclick = () => {
        const field = document.createElement("textarea");
        field.value = data;
        button.after(field);
        field.select();
        button.textContent = document.execCommand("copy") ? "Copied" : "Failed";
        field.remove();
        button.focus();
        setTimeout(() => (button.textContent = "Copy"), 2000);
    };
}
"""


def show_command(text: str, key: str | None = None) -> None:
    """`text` starts with `tcncf`. A `key` is needed only to show the same command twice on one page."""
    command = text if visitors.is_shared() else as_typed_here(text)  # visitors run it on their own machines
    copy_button = st.components.v2.component("copy_button", html=_HTML, css=_CSS, js=_SCRIPT)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.code(command, "bash", wrap_lines=True)
        copy_button(data=command, key=key, width="content")


def as_typed_here(text: str) -> str:
    """With this copy's program and workspace, which a new terminal may not know."""
    start = console.program()
    if os.environ.get("TCNCF_HOME") and os.name == "posix":
        start = f"TCNCF_HOME={console.quoted(str(home().absolute()))} {start}"
    return re.sub(r"^tcncf\b", lambda _: start, text, flags=re.MULTILINE)
