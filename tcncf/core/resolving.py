"""From the values that someone chose to the settings of a run.

A model declares settings. Some of those pick components (channels, a loss, a split), which declare more.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from tcncf.core import registry
from tcncf.core.errors import UserError, option
from tcncf.core.registry import Component
from tcncf.core.settings import Setting, Settings

MODEL = Setting("model", "tcncf", "The preset that the other settings start from.", group="", picks="model")
SPLIT = Setting(
    "split", "last", "The question that the test puts to the model.", label="Question", group="Protocol", picks="split"
)
THREADS = Setting(
    "threads", 1, "Processor threads; results repeat exactly at the same count.", group="", at_least=1, at_most=256
)
OF_EVERY_RUN = (MODEL, SPLIT, THREADS)


def resolve(chosen: Mapping[str, Any], suggested: Mapping[str, Any] | None = None) -> Settings:
    """Each setting's value is the chosen one, or else the preset's, the suggested one or its own default.

    A chosen value that has no effect is left out here; `refuse_idle` says why.
    """
    model = registry.get("model", MODEL.parse(chosen.get("model", MODEL.default)))
    given = {**(suggested or {}), **model.values, **chosen}
    values: dict[str, Any] = {}
    waiting = list(OF_EVERY_RUN)
    while setting := _next_with_effect(waiting, Settings(values)):
        value = setting.parse(given.get(setting.name, setting.default))
        picked = _picked(setting, value)
        if isinstance(value, tuple) and setting.picks:
            value = tuple(component.name for component in picked)
        values[setting.name] = value
        waiting = [declared for component in picked for declared in component.settings] + waiting
    return Settings(values)


def changed(settings: Settings, **values: Any) -> Settings:
    """The same run but for these values; any that have no effect on it are left out."""
    return resolve({**settings, **values})


def refuse_idle(settings: Settings, chosen: Mapping[str, Any]) -> None:
    """A chosen value either takes effect or is refused."""
    offered = declared_for(settings)
    for name, value in chosen.items():
        if name in settings:
            continue
        setting = offered.get(name)
        if setting is None:
            raise UserError(f"{every_setting_named(name).option} has no effect on {_described(settings)}.")
        if setting.when and setting.parse(value) != setting.default:
            raise UserError(f"{setting.option} has an effect on {settings.model} only with {setting.when.words}.")


def components_of(settings: Settings) -> list[Component]:
    """The model, and every component that its settings pick."""
    found = []
    waiting = list(OF_EVERY_RUN)
    while waiting:
        setting = waiting.pop(0)
        if setting.name in settings:
            for component in _picked(setting, settings[setting.name]):
                found.append(component)
                waiting += component.settings
    return found


def declared_for(settings: Settings) -> dict[str, Setting]:
    """The declarations behind a run's settings, with those whose condition does not hold at present."""
    return _by_name(components_of(settings))


def every_setting() -> dict[str, Setting]:
    return _by_name(component for kind in registry.BUILT_IN for component in registry.components(kind).values())


def every_setting_named(name: str) -> Setting:
    known = every_setting()
    if name not in known:
        raise UserError(f"There is no setting named {name!r}.")
    return known[name]


def _by_name(components: Iterable[Component]) -> dict[str, Setting]:
    """Where two components declare one name, the first counts, unless only the second has a range to search."""
    found = {setting.name: setting for setting in OF_EVERY_RUN}
    for component in components:
        for setting in component.settings:
            earlier = found.get(setting.name)
            if earlier is None or (setting.search and not earlier.search):
                found[setting.name] = setting
    return found


def _next_with_effect(waiting: list[Setting], known: Settings) -> Setting | None:
    """Settings without a condition come first, so that conditions can read them."""
    undecided = [setting for setting in waiting if setting.name not in known]
    for setting in undecided:
        if setting.when is None:
            return setting
    return next((setting for setting in undecided if setting.when and setting.when.holds(known)), None)


def _picked(setting: Setting, value: Any) -> list[Component]:
    if not setting.picks:
        return []
    if not isinstance(value, tuple):
        return [registry.get(setting.picks, value)]
    if not value:
        raise UserError(f"Switch on at least one {setting.picks} with {option(setting.name)}.")
    named = [registry.get(setting.picks, name) for name in value]
    return [component for component in registry.components(setting.picks).values() if component in named]


def _described(settings: Settings) -> str:
    if "sampler" in settings:
        return f"{settings.model} with these channels, this sampler, this loss and this question"
    return f"{settings.model} under this question"
