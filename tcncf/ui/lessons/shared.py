"""What several lessons need: a choice among a few words, and work that is done once for all visitors."""

import threading
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any

import streamlit as st

from tcncf.api import teaching
from tcncf.core.progress import Progress
from tcncf.ui import address, pickers, widgets

if TYPE_CHECKING:
    from tcncf.api.teaching import Watched

MAX_REMEMBERED = 200
# Among the sample's first users, one with a long history.
FIRST_USER = "4"

# st.cache_resource would do, but cannot show progress from inside.
_remembered: dict[Hashable, Any] = {}
_working = threading.Lock()


def one_of(label: str, options: Sequence[str], key: str, help_: str) -> str:
    """Kept in the address. The first is the default."""
    return st.segmented_control(
        label, options, default=options[0], required=True, help=help_, **address.kept(key, options)
    )


def once[Result](key: Hashable, phase: str, work: Callable[[Progress], Result]) -> Result:
    """The result of `work`, which the first visitor to ask waits for, with a progress bar and Stop."""
    if key in _remembered:
        return _remembered[key]
    if st.session_state.get("halt"):
        st.info("Stopped.")
        st.button("Start again", icon=":material/play_arrow:")
        st.stop()
    with widgets.progress_bar() as progress:
        progress(phase, 0)
        with _working:
            if key not in _remembered:
                _remembered[key] = work(progress)
            if len(_remembered) > MAX_REMEMBERED:
                del _remembered[next(iter(_remembered))]
            return _remembered[key]


def watched_network() -> Watched:
    def train(progress: Progress) -> Watched:
        return teaching.watched.train(pickers.dataset("sample"), progress)

    return once("network", "Training a network on the sample, once for all lessons", train)


def choose_user(watched: Watched) -> int:
    users = watched.split.data.users
    help_ = "A real person in the sample, by id."
    first = users.index_of(FIRST_USER)
    return users.index_of(
        st.selectbox("User", users.ids, first, help=help_, width=130, **address.kept("who", users.ids))
    )
