"""A flag for every registered setting."""

from collections.abc import Callable, Collection
from typing import Annotated, Any

import typer

from tcncf.cli.terminal import Command, with_options
from tcncf.core import registry, resolving
from tcncf.core.settings import Setting

Plugins = Annotated[
    list[str] | None,
    typer.Option("--plugin", metavar="FILE.py", help="A Python file with components of your own. May be repeated."),
]


def setting_options(panel: str, skip: Collection[str] = ()) -> Callable[[Command], Command]:
    settings = resolving.every_setting()
    return with_options({name: _annotation(settings[name], panel) for name in settings if name not in skip})


def settings_among(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in resolving.every_setting() if options.get(name) is not None}


def _annotation(setting: Setting, panel: str) -> Any:
    kind: Any = str if isinstance(setting.default, tuple) else type(setting.default)
    choices = registry.components(setting.picks) if setting.picks else setting.choices
    help_ = f"{setting.help} Choose from {', '.join(choices)}." if choices else setting.help
    return Annotated[kind | None, typer.Option(help=help_, rich_help_panel=panel, show_default=False)]
