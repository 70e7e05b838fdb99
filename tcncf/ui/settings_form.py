"""The Train page's controls. Every one lives in the URL; one left empty follows the model and the data."""

from typing import Any, get_args

import streamlit as st

from tcncf.core.config import CHANNELS, PRESETS, Settings, spelled
from tcncf.data.dataset import Dataset
from tcncf.training import defaults
from tcncf.ui.widgets import IN_URL, described

FACTOR_SIZES = [4, 8, 16, 32, 64, 128]
FOLDED = {
    "Network": "depth gmf_output trade_off shared_embeddings attributes autoencoders corruption reconstruction "
    "neighbours shrink asymmetry l2 confidence",
    "Negatives and loss": "sampler tilt alpha negatives loss channel_loss shared_negatives",
    "Optimiser": "optimiser rate batch decay use_penalty averaging pretrain_epochs fused_rate bfloat16",
    "Protocol": "seed split_seed patience validation",
}
_TITLES = {title: name for name, (title, _) in CHANNELS.items()}


def settings_form(data: Dataset) -> dict[str, Any]:
    """What the user chose, as keywords for `defaults.settings_for`."""
    model = st.selectbox(
        options=PRESETS, key="model", on_change=_reset_channels, **described(Settings, "model"), **IN_URL
    )
    st.caption(PRESETS[model].summary)
    chosen: dict[str, Any] = {"model": model}
    if PRESETS[model].family == "network":
        help_ = "\n\n".join(f"**{title}** {purpose}." for title, purpose in CHANNELS.values())
        titles = st.pills(
            "Channels",
            _TITLES,
            selection_mode="multi",
            default=_channels_of(model),
            key="channels",
            help=help_,
            **IN_URL,
        )
        chosen["channels"] = [_TITLES[title] for title in titles]

    def implied() -> Settings:
        return defaults.settings_for(data.size, check=False, **chosen)

    if "factors" in implied().in_use():
        chosen["factors"] = st.select_slider(
            options=FACTOR_SIZES, value=16, key="factors", **described(Settings, "factors"), **IN_URL
        )
    if "epochs" in implied().in_use():
        chosen["epochs"] = _control("epochs", implied())
    # Scrolling, so that the button and the curves stay in sight.
    with st.expander("More settings"), st.container(height=400 if "epochs" in chosen else "content", border=False):
        if PRESETS[model].family != "classical":
            help_ = (
                "SGD with the paper's batch and rate for this factor size, and nothing of ours. It learns very slowly."
            )
            chosen["paper"] = st.toggle("The paper's own settings", key="paper", help=help_, **IN_URL)
        settings = implied()
        for group, names in FOLDED.items():
            if set(names.split()) & set(settings.in_use()):
                st.markdown(f"**{group}**")
            for name in names.split():
                if name in settings.in_use() and (value := _control(name, settings)) is not None:
                    chosen[name] = value
                    settings = implied()
    return chosen


def _control(name: str, settings: Settings) -> Any:
    field, default = Settings.model_fields[name], getattr(settings, name)
    common: dict[str, Any] = described(Settings, name) | IN_URL | {"key": name}
    if field.annotation is bool:
        value = st.toggle(value=field.default, **common)
        return None if value == default else value
    placeholder = f"{spelled(default)} (default)"
    if choices := get_args(field.annotation):
        return st.selectbox(options=choices, index=None, placeholder=placeholder, **common)
    limits = {
        key: getattr(rule, key) for rule in field.metadata for key in ("ge", "gt", "le", "lt") if hasattr(rule, key)
    }
    kind: Any = int if field.annotation is int else float
    low, high = kind(limits.get("ge", limits.get("gt"))), kind(limits.get("le", limits.get("lt")))
    return st.number_input(
        min_value=low,
        max_value=high,
        value=None,
        placeholder=placeholder,
        format="%d" if kind is int else "%g",
        **common,
    )


def _channels_of(model: str) -> list[str]:
    return [CHANNELS[name][0] for name in Settings(model=model, **PRESETS[model].fixed).channels]


def _reset_channels() -> None:
    st.session_state["channels"] = _channels_of(st.session_state["model"])
