"""The study behind one column of the map: `ncf`, `ncf` with each channel or sampler changed, and the rivals."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from tcncf.core import registry, resolving
from tcncf.core.errors import UserError, option
from tcncf.core.settings import Settings, flags
from tcncf.data.dataset import Dataset
from tcncf.data.splits import split_of
from tcncf.studies.arms import SEPARATOR
from tcncf.studies.contests import contest_of
from tcncf.studies.study import Plan

BASE = "ncf"
BASE_CHANNELS = ("gmf", "mlp")
BASE_SAMPLER = "uniform"
FACTORS = (16,)
SEEDS = 3
AT_CHANCE = "Nothing that describes an item is read, so new items are ranked by chance either way."
# What an arm or a run of the study decides for itself.
_NOT_SHARED = ("model", "channels", "sampler", "factors", "seed", "threads")


@dataclass(frozen=True)
class Part:
    """A row of the map."""

    kind: str  # "channel" or "sampler"
    name: str

    @classmethod
    def from_key(cls, key: str) -> Part:
        kind, _, name = key.partition(" ")
        return cls(kind, name)

    @property
    def key(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def title(self) -> str:
        return registry.title_of(self.kind, self.name)

    @property
    def is_in_base(self) -> bool:
        return self.kind == "channel" and self.name in BASE_CHANNELS

    @property
    def change(self) -> dict[str, str]:
        """How its arm differs from `ncf`: by having the part, or for GMF and MLP by lacking it."""
        if self.kind == "sampler":
            return {"sampler": self.name}
        if self.is_in_base:
            return {"channels": "+".join(name for name in BASE_CHANNELS if name != self.name)}
        return {"channels": "+".join([*BASE_CHANNELS, self.name])}

    @property
    def arm(self) -> str:
        ((setting, value),) = self.change.items()
        return f"{BASE}{SEPARATOR}{setting}={value}"


def registered_parts() -> list[Part]:
    channels = [Part("channel", name) for name in registry.components("channel")]
    samplers = [Part("sampler", name) for name in registry.components("sampler") if name != BASE_SAMPLER]
    return channels + samplers


def plan(
    data: Dataset,
    factors: Sequence[int] = FACTORS,
    seeds: int = SEEDS,
    trials: int = 0,
    name: str = "",
    rivals: bool = False,
    **chosen: Any,
) -> Plan:
    """Every part's arm has the defaults of `ncf`. `chosen` are settings for every run, the question among them."""
    from tcncf.models.building import check_fits
    from tcncf.studies import planning
    from tcncf.training.defaults import settings_for

    chosen = {key: value for key, value in chosen.items() if value is not None}
    for key in _NOT_SHARED:
        if key in chosen:
            raise UserError(f"The map sets {option(key)} itself; leave it out.")
    base = settings_for(data, BASE, **chosen)
    if split_of(data, base).final.test is None:
        raise UserError(f"The map needs a question to test; choose another {resolving.SPLIT.option}.")

    arms: dict[str, dict[str, str]] = {BASE: {}}
    left_out = {}
    for part in registered_parts():
        try:
            _check_supported(data, base, part)
            arms[part.arm] = {"model": BASE, **part.change}
        except UserError as error:
            left_out[part.key] = _cause_of(error)
    notes = []
    for model in contest_of(base.split).models if rivals else ():
        try:
            check_fits(split_of(data, base).final.data, settings_for(data, model, check=False, **chosen))
            arms[model] = {}
        except UserError as error:
            notes.append(f"{model} is left out. {_cause_of(error)}")

    name = name or f"The map: {data.name}, {registry.title_of('split', base.split).lower()}"
    planned = planning.plan(data, arms, factors, seeds, name=name, trials=trials, **chosen)
    asked = {"factors": ",".join(map(str, factors)), "seeds": seeds, **chosen}
    if trials:
        asked["trials"] = trials
    if rivals:
        asked["rivals"] = True
    command = _as_map_command(planned.command, asked)
    return planned.model_copy(update={"left_out": left_out, "command": command, "notes": planned.notes + notes})


def _cause_of(error: UserError) -> str:
    """Without the advice that follows it, which is for a single run."""
    cause = error.worded("app").partition("; ")[0]
    return cause.removesuffix(".") + "."


def _as_map_command(of_study: str, asked: dict[str, Any]) -> str:
    """With the same data and plug-ins as the long `tcncf study` command that lists every arm."""
    words = shlex.split(of_study)
    source = words[2]
    plugins = [word for pair in pairwise(words) if pair[0] == "--plugin" for word in pair]
    return shlex.join(["tcncf", "map", source, *flags(asked), *plugins])


def _check_supported(data: Dataset, base: Settings, part: Part) -> None:
    from tcncf.models.building import build_model, check_fits

    settings = resolving.changed(base, **part.change)
    split = split_of(data, base).final
    check_fits(split.data, settings)
    asks_of_new_items = split.test is not None and split.test.among is not None
    if asks_of_new_items and not build_model(split.data, settings).scores_new_items:
        raise UserError(AT_CHANCE)
