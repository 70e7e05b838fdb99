"""The Train page's controls, made from what is registered."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tcncf import api
from tcncf.api import Dataset
from tcncf.core import registry, resolving
from tcncf.core.errors import UserError
from tcncf.core.outline import Outline
from tcncf.core.settings import Setting, Settings, spelled
from tcncf.ui import form_choices, pickers, run_actions, visitors, widgets
from tcncf.ui.form_choices import PAPER, Choices

FACTOR_SIZES = [4, 8, 16, 32, 64, 128]
GROUP_ORDER = ["Negatives and loss", "Network", "Optimiser", "Protocol"]
IN_PLAIN_SIGHT = ("data", "split", "cut", "model", "channels", "factors", "epochs")
# Of the - and + buttons, where 1 is too little.
WHOLE_STEPS = {"factors": 4, "batch": 64, "shared_negatives": 32}


class Chosen(NamedTuple):
    """A run that could be started."""

    data: Dataset
    settings: Settings
    outline: Outline | None


def settings_form(choices: Choices, notices: DeltaGenerator) -> Chosen | None:
    """None while something must be mended first; the form then says what."""
    data = _choose_data(choices)
    if data is None:
        form_choices.write_to_address(choices)
        return None
    with notices:
        _drop_unaskable(data, choices)
        shown = _settings_shown(data, choices)
        _drop_idle(choices, shown)
    form_choices.write_to_address(choices)
    form = _Form(data, choices, shown)
    form.question()
    form.model()
    chosen = _start_buttons(data, choices)
    form.more_settings()
    return chosen


def labelled(setting: Setting) -> dict[str, Any]:
    """A widget's label and help."""
    help_ = setting.help
    if setting.range_in_words:
        help_ += f" It is {setting.range_in_words}."
    if setting.picks and setting.picks != "model":
        choices = registry.components(setting.picks).values()
        help_ += "".join(f"\n\n**{choice.title}**: {choice.summary}" for choice in choices)
    return {"label": setting.title, "help": help_}


class _Form:
    """Each control shows the chosen value, or else the default that the other choices give it."""

    def __init__(self, data: Dataset, choices: Choices, shown: Settings) -> None:
        self.data = data
        self.choices = choices
        self.shown = shown
        self.declared = resolving.declared_for(shown) | {"paper": PAPER}

    def question(self) -> None:
        questions = registry.components("split")
        offered = [name for name in questions if name != "given"]
        if self.data.in_test is not None:
            offered = ["given", "none"]
        self._select("split", offered, format_func=partial(registry.title_of, "split"))
        st.caption(questions[self.shown.split].summary)
        if "cut" in self.shown:
            self._control("cut")

    def model(self) -> None:
        models = registry.components("model")
        self._select("model", list(models))
        st.caption(models[self.shown.model].summary)
        if "channels" in self.shown:
            title = partial(registry.title_of, "channel")
            channels = list(registry.components("channel"))
            look: dict[str, Any] = {"selection_mode": "multi", "format_func": title, "size": "small"}
            st.pills(options=channels, default=self._value("channels"), **look, **self._bound("channels"))
        with st.container(horizontal=True):
            for name in ("factors", "epochs"):
                if name in self.shown:
                    self._control(name)

    def more_settings(self) -> None:
        groups: dict[str, list[str]] = {group: [] for group in GROUP_ORDER}
        for name in self.shown:
            if self.declared[name].group and name not in IN_PLAIN_SIGHT:
                groups.setdefault(self.declared[name].group, []).append(name)
        with st.expander("More settings"):
            for group, names in groups.items():
                if names:
                    st.markdown(f"**{group}**")
                if group == "Optimiser" and "optimiser" in self.shown:
                    self._control("paper")
                for name in names:
                    self._control(name)
        out_of_sight = [name for name in self.choices if name not in IN_PLAIN_SIGHT]
        if out_of_sight:
            changes = ", ".join(f"{self.declared[name].title}: {spelled(self.choices[name])}" for name in out_of_sight)
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption(widgets.plain(changes), width="stretch")
                help_ = "Give all of More settings their defaults."
                st.button("Reset", type="tertiary", help=help_, on_click=_reset, args=(self.choices, out_of_sight))

    def _control(self, name: str) -> None:
        setting, value = self.declared[name], self._value(name)
        offered = registry.components(setting.picks) if setting.picks else setting.choices
        if isinstance(setting.default, bool):
            st.toggle(value=value, **self._bound(name))
        elif isinstance(setting.default, tuple):
            st.multiselect(options=offered or value, default=value, accept_new_options=not offered, **self._bound(name))
        elif offered:
            self._select(name, list(offered))
        elif isinstance(setting.default, str):
            st.text_input(value=value, **self._bound(name))
        # No limits are given: the browser would keep a value beyond them to itself, and Start would use the last one.
        elif isinstance(setting.default, int):
            st.number_input(value=value, step=WHOLE_STEPS.get(name, 1), **self._bound(name))
        else:
            st.number_input(value=float(value), step=_step_for(value), format="%g", **self._bound(name))

    def _select(self, name: str, offered: list[str], **look: Any) -> None:
        st.selectbox(options=offered, index=offered.index(self._value(name)), **look, **self._bound(name))

    def _value(self, name: str) -> Any:
        value = self.choices.get(name, self.shown.get(name, self.declared[name].default))
        return list(value) if isinstance(value, tuple) else value

    def _bound(self, name: str) -> dict[str, Any]:
        return labelled(self.declared[name]) | _holding(name, self._value(name), partial(self._edit, name))

    def _edit(self, name: str, value: Any) -> None:
        if name == "model":
            self.choices["model"] = value
            self.choices.pop("channels", None)
            return
        if isinstance(value, list):
            value = tuple(value)
        self.choices.pop(name, None)
        default = _settings_shown(self.data, self.choices).get(name, self.declared[name].default)
        is_default = set(value) == set(default) if isinstance(value, tuple) else value == default
        if not is_default:
            self.choices[name] = value


def _holding(name: str, value: Any, edit: Callable[[Any], None]) -> dict[str, Any]:
    def changed(new_value: Any) -> None:
        form_choices.mark_edited()
        edit(new_value)

    return widgets.holding(f"form_{name}", value, changed)


def _reset(choices: Choices, names: list[str]) -> None:
    form_choices.mark_edited()
    for name in names:
        choices.pop(name, None)


def _step_for(value: float) -> float:
    """The power of ten below it, so that - does not take a learning rate straight to 0."""
    if value <= 0:
        return 0.1
    return 10.0 ** (math.ceil(math.log10(value)) - 1)


def _choose_data(choices: Choices) -> Dataset | None:
    names = pickers.data_names()
    name = choices["data"] if choices["data"] in names else None

    def edit(value: str | None) -> None:
        choices["data"] = value or choices["data"]

    index = None if name is None else list(names).index(name)
    st.selectbox("Data", names, index, help=pickers.DATA_HELP, **_holding("data", name, edit))
    if name is None:
        message = (
            f"There is no data named “{choices['data']}” here; it may have been deleted or renamed. Choose other data."
        )
        st.error(widgets.plain(message), icon=":material/error:")
        return None
    st.session_state["chosen_data"] = name
    with widgets.errors_shown():
        return pickers.dataset(names[name])
    return None


def _keywords(choices: Choices) -> dict[str, Any]:
    return {name: value for name, value in choices.items() if name != "data"}


def _settings_shown(data: Dataset, choices: Choices) -> Settings:
    """The controls are needed most when a choice is refused, so here a refused one counts as not made."""
    keywords = _keywords(choices)
    with suppress(UserError):
        return api.settings_for(data, check=False, **keywords)
    declared = resolving.every_setting() | resolving.declared_for(resolving.resolve({"model": choices["model"]}))
    valid = {}
    for name, value in keywords.items():
        with suppress(UserError):
            if name in declared and declared[name].parse(value) != ():
                valid[name] = value
    with suppress(UserError):
        return api.settings_for(data, check=False, **valid)
    return resolving.resolve(valid)


def _drop_idle(choices: Choices, shown: Settings) -> None:
    for name in list(_keywords(choices)):
        has_effect = "optimiser" in shown if name == "paper" else name in shown
        if not has_effect:
            form_choices.drop(choices, name, f"It has no effect on {shown.model} with these settings.")


def _drop_unaskable(data: Dataset, choices: Choices) -> None:
    if data.in_test is None and choices.get("split") == "given":
        form_choices.drop(choices, "split", "This data came with no test file.")
    if data.in_test is not None and choices.get("split", "none") not in ("given", "none"):
        form_choices.drop(choices, "split", "The data's own test file takes its place.")


def _start_buttons(data: Dataset, choices: Choices) -> Chosen | None:
    with st.container(horizontal=True, key="start"):
        pressed: dict[str, Any] = {"on_click": form_choices.mark_edited}
        is_started = st.button(
            "Start training", type="primary", icon=":material/play_arrow:", width="stretch", **pressed
        )
        # No help here: its tooltip would lie over the + of Epochs.
        is_stepped = st.button("1 epoch", icon=":material/skip_next:", **pressed)
    keywords = _keywords(choices)
    with st.container(), widgets.errors_shown():
        settings, outline = _checked(data, data.key, keywords)
        if is_started or is_stepped:
            submit = partial(api.submit, data, owner=visitors.current(), one_epoch=is_stepped, **keywords)
            run_actions.start_once((data.key, settings), submit)
        return Chosen(data, settings, outline)
    return None


@st.cache_resource(max_entries=200, show_spinner=False)
def _checked(_data: Dataset, data_key: str, keywords: dict[str, Any]) -> tuple[Settings, Outline | None]:
    """Cached, since both the check and the outline build the network."""
    settings = api.settings_for(_data, **keywords)
    return settings, api.outline(_data, settings)
