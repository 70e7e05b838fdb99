"""The command line's plumbing: options made from settings, progress bars and tables."""

import inspect
import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar, get_args

import pandas as pd
import typer
from pydantic import BaseModel
from rich import box
from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars
from rich.table import Table

from tcncf.core.progress import Progress

Command = TypeVar("Command", bound=Callable[..., None])

out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)

_SWITCHES = {"day_first": "--day-first/--month-first"}


def with_options(annotations: dict[str, Any]) -> Callable[[Command], Command]:
    """Give a command that takes `**options` an option for each of these names, None unless it is given."""

    def decorate(command: Command) -> Command:
        own = inspect.signature(command).parameters.values()
        parameters = [parameter for parameter in own if parameter.kind != parameter.VAR_KEYWORD]
        for name, annotation in annotations.items():
            parameters.append(
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            )
        command.__annotations__.update(annotations)
        vars(command)["__signature__"] = inspect.Signature(parameters)
        return command

    return decorate


def options_of(model: type[BaseModel], panel: str, skip: Collection[str] = ()) -> Callable[[Command], Command]:
    """An option for each field."""
    annotations = {}
    for name, field in model.model_fields.items():
        if name in skip:
            continue
        kinds = get_args(field.annotation) or (field.annotation,)
        kind: Any = next((kind for kind in (bool, int, float) if kind in kinds), str)
        choices = [value for value in kinds if isinstance(value, str)]
        option = typer.Option(
            *([_SWITCHES[name]] if name in _SWITCHES else []),
            help=field.description,
            metavar="|".join(choices) or None,
            rich_help_panel=panel,
            show_default=False,
        )
        annotations[name] = Annotated[kind | None, option]
    return with_options(annotations)


def fields_of(model: type[BaseModel], options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in model.model_fields and value is not None}


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each phase, on standard error."""
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Bars(*columns, console=err, redirect_stdout=False, refresh_per_second=4) as bars:

        def progress(phase: str, done: float) -> None:
            if not bars.tasks or bars.tasks[-1].description != phase:
                for task in bars.tasks:
                    bars.update(task.id, completed=1)
                bars.add_task(phase, total=1)
            bars.update(bars.task_ids[-1], completed=done)

        yield progress
        for task in bars.tasks:
            bars.update(task.id, completed=1)


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, indent=1))


def print_table(table: pd.DataFrame) -> None:
    shown = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name, kind in table.dtypes.items():
        is_number = pd.api.types.is_numeric_dtype(kind)
        shown.add_column(str(name), justify="right" if is_number else "left", no_wrap=name == "run", overflow="fold")
    for row in table.itertuples(index=False):
        shown.add_row(*("" if pd.isna(c) else f"{c:.4f}" if isinstance(c, float) else printable(c) for c in row))
    Console(markup=False, emoji=False, highlight=False, width=None if out.is_terminal else 200).print(shown)


def printable(text: object) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text))
