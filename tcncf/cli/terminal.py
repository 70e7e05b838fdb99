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
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars
from rich.table import Table

from tcncf.core.progress import Progress

Command = TypeVar("Command", bound=Callable[..., None])

out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)

_SWITCHES = {"day_first": "--day-first/--month-first"}
_FILE_WIDTH = 200
_GAP = 2  # between columns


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
    console = Console(markup=False, emoji=False, highlight=False, width=None if out.is_terminal else _FILE_WIDTH)
    rows = [[_cell(value) for value in row] for row in table.itertuples(index=False)]
    names = [str(name) for name in table.columns]
    columns = [[row[place] for row in rows] for place in range(len(names))]
    narrowest = [_longest_word([name, *cells]) for name, cells in zip(names, columns, strict=True)]
    fits = sum(narrowest) + _GAP * (len(names) - 1) <= console.width

    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for name, kind, cells, width in zip(names, table.dtypes, columns, narrowest, strict=True):
        # Ids and numbers keep their width, so that where room is short it is the phrases that wrap.
        is_one_word = not any(" " in cell for cell in cells)
        shown.add_column(
            name,
            justify="right" if pd.api.types.is_numeric_dtype(kind) else "left",
            width=width if is_one_word and (fits or name == "run") else None,
            overflow="fold",
        )
    for row in rows:
        shown.add_row(*row)
    console.print()
    console.print(shown)
    console.print()


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.4f}" if isinstance(value, float) else printable(value)


def _longest_word(texts: list[str]) -> int:
    return max((cell_len(word) for text in texts for word in text.split()), default=1)


def printable(text: object) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text))
