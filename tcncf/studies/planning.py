"""From what someone asked to a plan: every run's settings and id, and a search for each tuned arm and size."""

import hashlib
import itertools
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from tcncf.core import plugins, resolving
from tcncf.core.errors import UserError, option
from tcncf.core.settings import Settings, spelled
from tcncf.data import sources
from tcncf.data.dataset import Dataset
from tcncf.data.splits import split_of
from tcncf.models.building import check_fits
from tcncf.studies import effort, tuning
from tcncf.studies.request import MAX_TRIALS, Arm, Models, Request, request_for
from tcncf.studies.search import Search
from tcncf.studies.study import Cell, Plan
from tcncf.training import defaults
from tcncf.training.fingerprint import code_fingerprint
from tcncf.workspace import datasets
from tcncf.workspace.store import MAX_NAME_LENGTH, STUDY_PREFIX

ID_LENGTH = 16


def plan(
    data: Dataset,
    models: Models,
    factors: Sequence[int] | int,
    seeds: int = 1,
    vary: Mapping[str, Sequence[Any]] | None = None,
    name: str = "",
    trials: int = 0,
    **shared: Any,
) -> Plan:
    """Each arm is what `train` would run with the same words. Nothing is stored or trained here."""
    request = request_for(models, factors, seeds, vary, name, trials, shared)
    cells: dict[str, Cell] = {}
    searches: dict[str, Search] = {}
    untuned: list[tuple[str, Settings]] = []
    for size, arm in itertools.product(sorted(request.factors), request.arms()):
        chosen = {"model": arm.name, "factors": size, **request.shared, **arm.own, **arm.varied, "threads": 1}
        settings = _checked_settings(data, arm, chosen)
        label = _label(arm, settings)
        untuned.append((label, settings))
        search = _search_for(data, label, settings, chosen, trials, more={})
        if search:
            searches[search.id] = search
        seeds_of_arm = [settings.get("seed")] if "seed" in arm.own else range(seeds)
        for cell in _cells(data, label, settings, seeds_of_arm, search, is_tuned=trials > 0):
            _add(cells, cell)
    notes = _notes(request, untuned)
    made = Plan(
        name=request.name[:MAX_NAME_LENGTH] or _default_name(data, len(dict(untuned)), untuned[0][1], trials),
        data_key=data.key,
        data_name=data.name,
        size=data.size,
        command=request.command(_source_of(data), _plugins_of(untuned)),
        notes=notes,
        # Seed by seed, so that a study that is stopped early has every arm.
        cells=sorted(cells.values(), key=lambda cell: cell.seed or 0),
        trials=trials,
        searches=list(searches.values()),
    )
    return _with_stored_trials(made)


def plan_of_search(data: Dataset, model: str, trials: int, search: tuning.Spaces, **chosen: Any) -> Plan:
    """One search and no runs. `search` adds to what the settings offer, or replaces it."""
    chosen = {name: value for name, value in chosen.items() if value is not None}
    if not isinstance(trials, int) or not 0 < trials <= MAX_TRIALS:
        raise UserError(f"{option('trials')} should be a whole number from 1 to {MAX_TRIALS}, not {trials!r}.")
    settings = defaults.settings_for(data, model, **{"threads": 1, **chosen})
    for name in search:
        if name not in settings or name in chosen:
            raise UserError(f"{option(name)} cannot be searched: it is given a value, or has no effect on {model}.")
    found = _search_for(data, settings.model, settings, chosen, trials, search)
    if found is None:
        raise UserError(f"{settings.model} has no setting left to tune.")
    of_the_data: dict[str, Any] = {"data_key": data.key, "data_name": data.name, "size": data.size}
    return Plan(name=settings.model, command="", cells=[], trials=trials, searches=[found], **of_the_data)


def _search_for(
    data: Dataset,
    arm: str,
    settings: Settings,
    fixed: Mapping[str, Any],
    trials: int,
    more: tuning.Spaces,
) -> Search | None:
    """None where there is nothing to choose. Where only the number of epochs is open, one trial finds it."""
    if not trials:
        return None
    space = tuning.space_of(settings, fixed, more)
    if not space and "epochs" not in settings:
        return None
    if not settings.get("validation") or split_of(data, settings).validation is None:
        raise UserError(
            f"Tuning is judged on validation, and here there is none; leave out {option('trials')}, "
            f"or keep {option('validation', True)} and a question with a test."
        )
    tuner = Path(tuning.__file__).read_text("utf-8")
    identity = _digest(data.key, sorted(settings.items()), sorted(space.items()), code_fingerprint(settings), tuner)
    return Search(id=identity, arm=arm, settings=settings, space=space, budget=trials if space else 1)


def _checked_settings(data: Dataset, arm: Arm, chosen: dict[str, Any]) -> Settings:
    if resolving.resolve(chosen).split == "none":
        raise UserError(
            f"A study compares models on a test, and {option('split', 'none')} has none; choose another question."
        )
    settings = defaults.settings_for(data, check=False, **chosen)
    resolving.refuse_idle(settings, {name: value for name, value in arm.own.items() if name != "paper"})
    check_fits(split_of(data, settings).final.data, settings)
    return settings


def _label(arm: Arm, settings: Settings) -> str:
    """An arm that names its own model has been given a label; any other is called by what sets it apart."""
    named = list(arm.varied) if "model" in arm.own else [*arm.own, *arm.varied]
    values = {**settings, "paper": True}
    shown = [f"{name}={spelled(values[name])}" for name in named if name in values]
    return ", ".join([arm.name if "model" in arm.own else settings.model, *shown])


def _cells(
    data: Dataset, label: str, settings: Settings, seeds: Sequence[Any], search: Search | None, is_tuned: bool
) -> list[Cell]:
    """A tuned run is known by its search, since its settings are not known yet."""
    code = code_fingerprint(settings)
    split = split_of(data, settings)
    seconds = effort.of(split, settings)
    if is_tuned:  # for an arm with nothing to tune too, so that every arm learns from the same data
        settings = resolving.changed(settings, validation=False)
    cells = []
    for seed in seeds:
        seeded = resolving.changed(settings, seed=seed)
        tuned_by = (search.id, search.budget) if search else None
        cell = Cell(
            arm=label,
            run=STUDY_PREFIX + _digest(data.key, sorted(seeded.items()), code, tuned_by),
            settings=seeded,
            search=search.id if search else "",
            code=code,
            epoch_seconds=seconds.epoch,
            validation_seconds=seconds.validation,
            test_seconds=seconds.test,
            is_trained_again=split.again is not None and not is_tuned,
        )
        cells.append(cell)
    return cells


def _add(cells: dict[str, Cell], cell: Cell) -> None:
    """A model with no factor size or seed has one run for all of them."""
    earlier = cells.setdefault(cell.run, cell)
    if earlier.arm != cell.arm:
        raise UserError(f"The arms “{earlier.arm}” and “{cell.arm}” have the same settings; leave one out.")


def _notes(request: Request, arms: list[tuple[str, Settings]]) -> list[str]:
    """A setting that no arm has is refused; one that only some have is said so."""
    labels = list(dict(arms))
    notes = []
    for name in [*request.vary, *request.shared]:
        if name == "paper":
            continue
        named = resolving.every_setting_named(name).option
        having = list(dict.fromkeys(label for label, settings in arms if name in settings))
        if not having and (name in request.vary or name not in defaults.GRID_SETTINGS):
            raise UserError(f"{named} makes no difference to {', '.join(request.models)} as set up here.")
        if lacking := [label for label in labels if label not in having]:
            notes.append(f"{named} has no effect on {'; '.join(lacking)}.")
        if having_own := [label for label, own in request.models.items() if name in own]:
            notes.append(f"{named} gives way to the arm's own value in {'; '.join(having_own)}.")
    if request.vary and len(request.models) == 1:
        notes += _moved_defaults(request, [settings for _, settings in arms])
    return notes + defaults.notes_on(arms[0][1], {"split": request.shared.get("split")})


def _moved_defaults(request: Request, arms: list[Settings]) -> list[str]:
    """Defaults follow what is varied, as SGD's rate follows the optimiser."""
    of_one_size = [settings for settings in arms if settings.get("factors") == arms[0].get("factors")]
    names = dict.fromkeys(name for settings in of_one_size for name in settings if name not in request.vary)
    moved = [name for name in names if len({settings[name] for settings in of_one_size if name in settings}) > 1]
    if not moved:
        return []
    return [f"The arms' defaults differ too, in {', '.join(moved)}; give a setting one value to hold it."]


def _with_stored_trials(made: Plan) -> Plan:
    for search in made.searches:
        stored = search.so_far()
        if stored.is_complete and stored.best:
            made = made.settled(stored)
    return made


def _default_name(data: Dataset, arms: int, settings: Settings, trials: int) -> str:
    name = f"1 arm on {data.name}" if arms == 1 else f"{arms} arms on {data.name}"
    if settings.split != resolving.SPLIT.default:
        name += f", {settings.split}"
    return f"{name}, tuned" if trials else name


def _source_of(data: Dataset) -> str:
    """The data's name, unless that leads to other data."""
    stored = datasets.find(data.key)
    name = stored.name if stored else data.name
    named = datasets.find(name)
    if named and named.key != data.key:
        return data.key
    if name in sources.SHIPPED and _key_of_shipped(name) != data.key:
        return data.key
    return name


@cache
def _key_of_shipped(name: str) -> str:
    return sources.load(name).key


def _plugins_of(arms: list[tuple[str, Settings]]) -> set[plugins.Plugin]:
    components = [component for _, settings in arms for component in resolving.components_of(settings)]
    return {plugin for plugin in map(plugins.file_of, components) if plugin}


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:ID_LENGTH]
