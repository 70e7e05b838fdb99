"""The Train page's controls, made from what is registered. Each lives in the URL; one left empty has its default."""

from typing import Any

import streamlit as st

from tcncf import api
from tcncf.api import Dataset
from tcncf.core import registry, resolving
from tcncf.core.settings import Setting, Settings, spelled
from tcncf.ui.widgets import IN_URL

FACTOR_SIZES = [4, 8, 16, 32, 64, 128]
GROUP_ORDER = ["Negatives and loss", "Network", "Optimiser", "Protocol"]


def settings_form(data: Dataset) -> dict[str, Any]:
    """What the user chose, as keywords for `api.settings_for`."""
    models = registry.components("model")
    model = st.selectbox(options=models, key="model", on_change=_reset_channels, **labelled(resolving.MODEL), **IN_URL)
    st.caption(models[model].summary)
    chosen: dict[str, Any] = {"model": model}
    if _channels_of(model):
        channels = {channel.title: channel for channel in registry.components("channel").values()}
        help_ = "\n\n".join(f"**{title}** {channel.summary}." for title, channel in channels.items())
        titles = st.pills(
            "Channels",
            channels,
            selection_mode="multi",
            default=_channels_of(model),
            key="channels",
            help=help_,
            **IN_URL,
        )
        chosen["channels"] = [channels[title].name for title in titles]

    def implied() -> Settings:
        return api.settings_for(data, check=False, **chosen)

    settings = implied()
    declared = resolving.declared_for(settings)
    if "factors" in settings:
        chosen["factors"] = st.select_slider(
            options=FACTOR_SIZES, value=16, key="factors", **labelled(declared["factors"]), **IN_URL
        )
    if "epochs" in settings:
        chosen["epochs"] = _control(declared["epochs"], settings.epochs)
    with st.expander("More settings"):
        if "optimiser" in settings:
            help_ = "SGD with the paper's batch and rate for this factor size, and nothing of ours. It learns slowly."
            chosen["paper"] = st.toggle("The paper's own settings", key="paper", help=help_, **IN_URL)
        settings = implied()
        groups = {group: st.container() for group in GROUP_ORDER}
        shown: dict[str, str] = {}
        # A choice can bring further settings into play, so the list is looked at again after each.
        while setting := _next_to_show(settings, shown):
            with groups.setdefault(setting.group, groups["Network"]):
                if setting.group not in shown.values():
                    st.markdown(f"**{setting.group}**")
                value = _control(setting, settings[setting.name])
            shown[setting.name] = setting.group
            if value is not None:
                chosen[setting.name] = value
                settings = implied()
    return chosen


def labelled(setting: Setting) -> dict[str, Any]:
    """A widget's label and help."""
    help_ = setting.help
    if setting.picks and setting.picks != "model":
        choices = registry.components(setting.picks).values()
        help_ += "".join(f"\n\n**{choice.name}**: {choice.summary}" for choice in choices)
    return {"label": setting.title, "help": help_}


def _next_to_show(settings: Settings, shown: dict[str, str]) -> Setting | None:
    declared = resolving.declared_for(settings)
    return next((declared[name] for name in settings if declared[name].group and name not in shown), None)


def _control(setting: Setting, default: Any) -> Any:
    common: dict[str, Any] = labelled(setting) | IN_URL | {"key": setting.name}
    if isinstance(setting.default, bool):
        value = st.toggle(value=setting.default, **common)
        return None if value == default else value
    placeholder = f"{spelled(default)} (default)"
    choices = registry.components(setting.picks) if setting.picks else setting.choices
    if choices:
        return st.selectbox(options=choices, index=None, placeholder=placeholder, **common)
    if isinstance(setting.default, str | tuple):
        return st.text_input(placeholder=placeholder, **common).strip() or None
    if isinstance(setting.default, int):
        return st.number_input(value=None, step=1, placeholder=placeholder, **common)
    return st.number_input(value=None, placeholder=placeholder, format="%g", **common)


def _channels_of(model: str) -> list[str]:
    return [registry.title_of("channel", name) for name in resolving.resolve({"model": model}).get("channels", ())]


def _reset_channels() -> None:
    st.session_state["channels"] = _channels_of(st.session_state["model"])
