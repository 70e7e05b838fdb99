"""What someone asked of a study, and the command that asks the same."""

import itertools
import math
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tcncf.core.errors import UserError, option
from tcncf.core.plugins import Plugin
from tcncf.core.settings import Setting, flags, spelled

MAX_RUNS = 1000
MAX_TRIALS = 500
# Every arm is asked the same question.
OF_THE_QUESTION = ("split", "cut", "split_seed", "validation")
# The study itself sets these for each run.
OF_THE_GRID = ("model", "factors", "seed", "threads")
# Not a setting of a run, but given like one.
PAPER = Setting("paper", False, "Start from the paper's optimiser, batch and rate.")

# Presets; or presets with settings of their own; or labels, each with its "model" and settings.
Models = Sequence[str] | Mapping[str, Mapping[str, Any]]


class Arm(NamedTuple):
    name: str  # a preset's, or a label
    own: dict[str, Any]
    varied: dict[str, Any]


@dataclass(frozen=True)
class Request:
    models: dict[str, dict[str, Any]]
    factors: Sequence[int]
    seeds: int
    vary: dict[str, Sequence[Any]]
    name: str
    trials: int
    shared: dict[str, Any]

    def check(self) -> None:
        """All that can be refused without looking at the data."""
        for name, count in (("seeds", self.seeds), ("trials", self.trials)):
            if not isinstance(count, int) or count < 0:
                raise UserError(f"{option(name)} should be a whole number, not {count!r}.")
        arms = len(self.models) * math.prod(map(len, self.vary.values()))
        if not 0 < arms * len(self.factors) * self.seeds <= MAX_RUNS:
            raise UserError(f"A study needs a model, a factor size and a seed, and has at most {MAX_RUNS} runs.")
        if self.trials > MAX_TRIALS:
            raise UserError(f"{option('trials')} can be at most {MAX_TRIALS}, not {self.trials}.")
        for name in self.vary:
            if name in (*OF_THE_QUESTION, *OF_THE_GRID, PAPER.name):
                raise UserError(f"A study cannot vary {name} as a switch.")
            if name in self.shared or any(name in own for own in self.models.values()):
                raise UserError(f"{option(name)} is both varied and given one value; leave one of them out.")
        for name in OF_THE_GRID:
            if name in self.shared:
                raise UserError(f"A study sets {option(name)} for each run itself; leave it out.")
        for label, own in self.models.items():
            for name in (*OF_THE_QUESTION, "threads"):
                if name in own:
                    raise UserError(f"{option(name)} is the same for every arm, so {label} cannot have its own.")

    def arms(self) -> list[Arm]:
        """Each model, with each combination of the varied values."""
        combinations = [dict(zip(self.vary, values, strict=True)) for values in itertools.product(*self.vary.values())]
        return [Arm(name, own, varied) for name, own in self.models.items() for varied in combinations]

    def command(self, source: str, plugins: Collection[Plugin]) -> str:
        words = ["tcncf", "study", source]
        if any(self.models.values()):
            for name, own in self.models.items():
                words += ["--arm", spelled_arm(name, own)]
        else:
            words += ["--models", ",".join(self.models)]
        words += ["--factors", ",".join(map(str, self.factors)), "--seeds", str(self.seeds)]
        if self.trials:
            words += ["--trials", str(self.trials)]
        words += flags(dict(sorted(self.shared.items())))
        for name, values in self.vary.items():
            words += ["--vary", f"{name}={','.join(map(_spelled, values))}"]
        if self.name:
            words += ["--name", self.name]
        for plugin in sorted(plugins):
            words += ["--plugin", _shown_path(Path(plugin.path))]
        return shlex.join(words)


def request_for(
    models: Models,
    factors: Sequence[int] | int,
    seeds: int,
    vary: Mapping[str, Sequence[Any]] | None,
    name: str,
    trials: int,
    shared: Mapping[str, Any],
) -> Request:
    """A single model, size or value stands for a list of one. A setting given as None is left out."""
    with_settings = models if isinstance(models, Mapping) else {model: {} for model in _as_list(models)}
    shared = _given(shared)
    if shared.get("threads") == 1:  # as every run of a study has
        del shared["threads"]
    request = Request(
        models={label: _given(own or {}) for label, own in with_settings.items()},
        factors=_as_list(factors),
        seeds=seeds,
        vary={setting: _as_list(values) for setting, values in (vary or {}).items()},
        name=name.strip(),
        trials=trials,
        shared=shared,
    )
    request.check()
    return request


def spelled_arm(name: str, own: Mapping[str, Any]) -> str:
    """
    >>> spelled_arm("with AIP", {"model": "ncf", "channels": ["gmf", "mlp", "aip"]})
    'with AIP:model=ncf,channels=gmf+mlp+aip'
    """
    assignments = ",".join(f"{setting}={_spelled(value)}" for setting, value in own.items())
    return f"{name}:{assignments}" if own else name


def parsed_arm(text: str) -> tuple[str, dict[str, str]]:
    """The other way. A label may have colons of its own, and a value commas.

    >>> parsed_arm("ours: small:model=ncf,channels=gmf,mlp,shared-negatives=8")
    ('ours: small', {'model': 'ncf', 'channels': 'gmf,mlp', 'shared_negatives': '8'})
    """
    before_a_setting = r"\s*(?=[\w-]+=)"
    name, *rest = re.split(f":{before_a_setting}", text, maxsplit=1)
    if not name.strip() or (not rest and "=" in name):
        raise UserError(f"An arm is written like ease:l2=50 or LABEL:model=ncf,negatives=8, unlike {text!r}.")
    own = {}
    for assignment in re.split(f",{before_a_setting}", rest[0]) if rest else []:
        setting, _, value = assignment.partition("=")
        own[setting.lower().replace("-", "_")] = value.strip()
    return name.strip(), own


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in settings.items() if value is not None}
    if PAPER.parse(given.pop("paper", False)):
        given["paper"] = True
    return {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}


def _as_list(values: Any) -> list[Any]:
    return [values] if isinstance(values, str | int | float) else list(values)


def _spelled(value: Any) -> str:
    """Channels are joined by +, however they were given."""
    return spelled(tuple(value) if isinstance(value, list) else value).replace(",", "+")


def _shown_path(path: Path) -> str:
    """Never the folders above the current one, since a study's command is shown to others and recorded."""
    return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else path.name
