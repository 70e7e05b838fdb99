"""Reading an arm's name: a model, then the settings that set it apart, as in "ncf, sampler=rank, tilt=3"."""

from collections.abc import Sequence

SEPARATOR = ", "


def named_settings(arm: str) -> dict[str, str]:
    assignments = [part.partition("=") for part in arm.split(SEPARATOR)[1:]]
    return {name: value for name, _, value in assignments}


def short_names(arms: Sequence[str]) -> dict[str, str]:
    """Each name without the parts that all of them share."""
    parts = {arm: arm.split(SEPARATOR) for arm in arms}
    shared = {part for own in parts.values() for part in own if all(part in other for other in parts.values())}
    return {arm: SEPARATOR.join(part for part in own if part not in shared) or arm for arm, own in parts.items()}
