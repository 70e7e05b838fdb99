"""Tuning with Optuna: what to search, what to try next, and one trial.

Optuna keeps nothing between calls. Each call rebuilds its study from a fixed set of earlier trials, so a trial is
the same however many workers there are, and whenever the study was stopped.
"""

import math
import time
from collections.abc import Collection, Mapping
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState
from pydantic import BaseModel

from tcncf.core import registry, resolving
from tcncf.core.errors import UserError
from tcncf.core.progress import Progress, Stopped, silent
from tcncf.core.settings import Between, Setting, Settings, spelled
from tcncf.data.dataset import Dataset
from tcncf.data.splits import split_of
from tcncf.models import hardware
from tcncf.studies.search import Range, Search, Trial, best_of
from tcncf.training.fitting import Fit, Inputs
from tcncf.workspace import runner

Spaces = Mapping[str, Between | list[Any]]

# A trial learns from this share of the trials before it, so that the rest can run beside it.
KNOWN_SHARE = 0.75
# Until it knows this many trials, Optuna's sampler draws at random.
RANDOM_TRIALS = 3
# Most trials keep within this share of each range from the best so far: a small budget is lost in a wide space.
NEAR_SHARE = 0.25
# One trial in this many searches the whole space.
WIDE_EVERY = 4
# A trial is not pruned in this first share of its epochs, in which a slow starter looks like a poor one.
WARM_UP_SHARE = 0.3
# Nor for trailing by less than this share, which is about what a seed changes.
PRUNING_MARGIN = 0.02
SIGNIFICANT_DIGITS = 2


class Order(BaseModel):
    """All that a worker needs for one trial, besides the data."""

    trial: Trial
    known: list[Trial]


def space_of(settings: Settings, fixed: Collection[str], more: Spaces) -> dict[str, Range | list[str]]:
    """What each setting in effect offers to search, unless the user or the preset has fixed it."""
    declared = resolving.declared_for(settings)
    of_the_preset = registry.get("model", settings.model).values
    offered = {name: declared[name].search for name in settings if name not in fixed and name not in of_the_preset}
    space: dict[str, Range | list[str]] = {}
    for name, values in {**offered, **more}.items():
        if isinstance(values, Between):
            space[name] = _range_around(settings[name], values, declared[name])
        elif values:
            choices = [settings[name], *map(declared[name].parse, values)]
            space[name] = list(dict.fromkeys(map(spelled, choices)))
    return space


def next_order(search: Search, taken: Collection[int]) -> Order | None:
    """The first trial that is neither made nor taken; None if there is none, or it has to wait for others."""
    made = {trial.number: trial for trial in search.trials}
    number = next((n for n in range(1, search.budget + 1) if n not in made and n not in taken), None)
    if number is None:
        return None
    if number == 1:
        return Order(trial=Trial(number=1, settings=search.settings), known=[])
    needed = range(1, max(1, math.floor(KNOWN_SHARE * (number - 1))) + 1)
    if any(earlier not in made for earlier in needed):
        return None
    known = [made[earlier] for earlier in needed]
    settings = resolving.changed(search.settings, **_suggested(search, known, number))
    return Order(trial=Trial(number=number, settings=settings), known=known)


def run_trial(order: Order, data: Dataset, inputs: Inputs, progress: Progress = silent) -> Trial:
    """Train and validate. A trial that goes wrong says why, and raises nothing."""
    trial = order.trial.model_copy(update={"curve": []})
    start = time.perf_counter()
    try:
        with hardware.training_mode(trial.settings.threads):
            _train(trial, order.known, data, inputs, progress)
    except Stopped:
        trial.message = "It was stopped."
    except UserError as error:
        trial.state = "failed"
        trial.message = error.message
    except Exception as error:
        trial.message = runner.explain(error)
    trial.seconds = time.perf_counter() - start
    return trial


def _train(trial: Trial, known: list[Trial], data: Dataset, inputs: Inputs, progress: Progress) -> None:
    judged = _judged_against(known, trial.settings)
    fit = Fit(trial.settings, split_of(data, trial.settings))
    fit.prepare(progress, inputs)
    for epoch in fit.epochs(progress):
        assert epoch.ndcg is not None
        trial.curve.append(epoch.ndcg)
        judged.report(epoch.ndcg * (1 + PRUNING_MARGIN), epoch.number)
        if not fit.is_done and judged.should_prune():
            trial.state = "pruned"
            return
    trial.state = "finished"


def _judged_against(known: list[Trial], settings: Settings) -> optuna.Trial:
    """It is pruned once its best so far is below the median of the finished trials at the same epoch."""
    warm_up = max(math.ceil(WARM_UP_SHARE * settings.get("epochs", 1)), settings.get("pretrain_epochs", 0) + 1)
    study = _new_study(pruner=optuna.pruners.MedianPruner(n_startup_trials=1, n_warmup_steps=warm_up))
    study.add_trials(_for_optuna(trial, {}, {}) for trial in known if trial.state == "finished")
    return study.ask()


def _suggested(search: Search, known: list[Trial], number: int) -> dict[str, Any]:
    """Seeded by the trial's number alone, so that arms with the same space begin with the same trials."""
    study = _new_study(sampler=optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=number))
    space = search.space
    best = best_of(known)
    if best and number % WIDE_EVERY != 0:
        space = space | {name: _near(value, space[name]) for name, value in search.values_of(best).items()}
    distributions = {name: _distribution(values) for name, values in space.items()}
    for trial in known:
        parameters = {name: _parameter(value, search.space[name]) for name, value in search.values_of(trial).items()}
        if all(_holds(space[name], parameter) for name, parameter in parameters.items()):
            study.add_trial(_for_optuna(trial, parameters, distributions))
    return {name: _value(drawn, search.space[name]) for name, drawn in study.ask(distributions).params.items()}


def _near(value: Any, values: Range | list[str]) -> Range | list[str]:
    if isinstance(values, list):
        return values
    centre = _within(value, values)
    if values.log:
        factor = (values.high / values.low) ** NEAR_SHARE
        low, high = centre / factor, centre * factor
    else:
        step = (values.high - values.low) * NEAR_SHARE
        low, high = centre - step, centre + step
    if values.is_whole:
        low, high = math.floor(low), math.ceil(high)
    return values.model_copy(update={"low": _within(low, values), "high": _within(high, values)})


def _holds(values: Range | list[str], parameter: Any) -> bool:
    return isinstance(values, list) or values.low <= parameter <= values.high


def _new_study(**options: Any) -> optuna.Study:
    """Without Optuna's announcement of it."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(direction="maximize", **options)
    finally:
        optuna.logging.set_verbosity(verbosity)


def _for_optuna(trial: Trial, parameters: dict[str, Any], distributions: dict[str, BaseDistribution]) -> FrozenTrial:
    """A failed trial scores 0, so that the sampler keeps away from it."""
    return optuna.trial.create_trial(
        state=TrialState.PRUNED if trial.state == "pruned" else TrialState.COMPLETE,
        value=0.0 if trial.state == "failed" else trial.score,
        intermediate_values=dict(enumerate(trial.curve, start=1)),
        params=parameters,
        distributions={name: distributions[name] for name in parameters},
    )


def _distribution(values: Range | list[str]) -> BaseDistribution:
    """A choice is known to Optuna by its place in the list."""
    if isinstance(values, list):
        return CategoricalDistribution(range(len(values)))
    if values.is_whole:
        return IntDistribution(round(values.low), round(values.high), log=values.log)
    return FloatDistribution(values.low, values.high, log=values.log)


def _parameter(value: Any, values: Range | list[str]) -> Any:
    """A default of 0, which no logarithmic range holds, counts as the range's lower end."""
    if isinstance(values, list):
        return values.index(spelled(value))
    return _within(value, values)


def _value(parameter: Any, values: Range | list[str]) -> Any:
    """Rounded, so that a person can read a chosen value and type it."""
    if isinstance(values, list):
        return values[parameter]
    return parameter if values.is_whole else _within(_rounded(parameter), values)


def _range_around(default: float, offered: Between, setting: Setting) -> Range:
    """A default outside the offered range, as SGD's rate is outside Adam's, moves the range to lie around it."""
    low, high = offered.low, offered.high
    if offered.log and default > 0 and not low <= default <= high:
        reach = math.sqrt(high / low)
        low = _allowed(_rounded(default / reach), setting, otherwise=default)
        high = _allowed(_rounded(default * reach), setting, otherwise=default)
    is_whole = isinstance(setting.default, int)
    if is_whole:
        low, high = math.ceil(low), math.floor(high)
    return Range(low=low, high=high, log=offered.log, is_whole=is_whole)


def _allowed(value: float, setting: Setting, otherwise: float) -> float:
    try:
        return setting.parse(math.ceil(value) if isinstance(setting.default, int) else value)
    except UserError:
        return otherwise


def _within(value: float, values: Range) -> float:
    return min(max(value, values.low), values.high)


def _rounded(value: float) -> float:
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}")
