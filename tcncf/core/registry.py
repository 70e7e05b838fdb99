"""The register of components. Forms, flags, diagrams, colours and the reference all follow from it."""

import pkgutil
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from tcncf.core.errors import UserError, by_interface
from tcncf.core.settings import Setting

Builder = TypeVar("Builder", bound=Callable[..., Any])

# Every module at these places is imported when its kind is first asked for, so a new file needs no other edit.
BUILT_IN = {
    "model": ("tcncf.models.presets", "tcncf.models.rivals"),
    "channel": ("tcncf.models.channels",),
    "loss": ("tcncf.training.losses",),
    "sampler": ("tcncf.training.samplers",),
    "split": ("tcncf.data.splits",),
    "metric": ("tcncf.evaluation.metrics",),
}
LAST_PLACE = 1000


@dataclass(frozen=True, eq=False)
class Component:
    kind: str
    name: str
    summary: str
    build: Callable[..., Any]
    module: str  # that registered it
    label: str = ""
    settings: tuple[Setting, ...] = ()
    # A preset's own values of some settings.
    values: Mapping[str, Any] = field(default_factory=dict)
    # The preset whose tuned defaults serve this one, if it has none of its own.
    like: str = ""
    colour: str = ""
    marker: str = ""
    place: int = LAST_PLACE  # in lists, lowest first

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def is_built_in(self) -> bool:
        return self.module.startswith("tcncf.")


_registered: dict[str, dict[str, Component]] = {kind: {} for kind in BUILT_IN}


def register(
    kind: str, name: str, summary: str, settings: Iterable[Setting] = (), **details: Any
) -> Callable[[Builder], Builder]:
    """A decorator for the class or function that builds the component. `details` are fields of `Component`."""

    def decorate(build: Builder) -> Builder:
        add(Component(kind, name, summary, build, build.__module__ or "__main__", settings=tuple(settings), **details))
        return build

    return decorate


def add(component: Component) -> None:
    """Adding a name again replaces it, as running a notebook's cell again should."""
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", component.name):
        raise UserError(f"A component's name has lower-case letters, digits and dashes, unlike {component.name!r}.")
    if not re.fullmatch(r"(#[0-9A-Fa-f]{6})?", component.colour):
        raise UserError(f"A component's colour is written like '#2B7FC4', unlike {component.colour!r}.")
    if not component.is_built_in:
        earlier = find(component.kind, component.name)
        if earlier and earlier.is_built_in:
            raise UserError(f"There is a built-in {component.kind} named {component.name!r}; choose another name.")
    _registered[component.kind][component.name] = component


def components(kind: str) -> dict[str, Component]:
    _import_built_in(kind)
    in_order = sorted(_registered[kind].values(), key=lambda component: (component.place, component.name))
    return {component.name: component for component in in_order}


def find(kind: str, name: str) -> Component | None:
    _import_built_in(kind)
    return _registered[kind].get(name)


def get(kind: str, name: str) -> Component:
    component = find(kind, name)
    if component is None:
        loading = by_interface(
            python="tcncf.load_plugin(FILE)", command="--plugin FILE.py", app="tcncf app --plugin FILE.py"
        )
        raise UserError(
            f"There is no {kind} named {name!r}; choose from {', '.join(components(kind))}, "
            f"or load the plug-in that defines it with {loading}."
        )
    return component


def title_of(kind: str, name: str) -> str:
    """Works without the component too, for a run whose plug-in is missing."""
    component = find(kind, name)
    return name if component is None else component.title


@cache
def _import_built_in(kind: str) -> None:
    for place in BUILT_IN[kind]:
        module = import_module(place)
        for found in pkgutil.iter_modules(getattr(module, "__path__", [])):
            import_module(f"{place}.{found.name}")
