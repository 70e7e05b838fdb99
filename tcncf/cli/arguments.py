"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tcncf import api
from tcncf.cli.terminal import fields_of, progress_bars
from tcncf.core.errors import UserError
from tcncf.data.dataset import Dataset
from tcncf.data.readers.interpret import Reading

Source = Annotated[str, Argument(help="sample, synthetic, ml-100k, ml-1m, ml-25m, stored data, or a path.")]


RunId = Annotated[str, Argument(help="A run's id, from `tcncf runs`.")]


Users = Annotated[Path | None, Option(help="A table of user attributes.", rich_help_panel="Reading")]


Items = Annotated[Path | None, Option(help="A table of item titles and attributes.", rich_help_panel="Reading")]


AsJson = Annotated[bool, Option("--json", help="Print one JSON document.")]


Paper = Annotated[bool, Option("--paper", help="Start from the paper's optimiser, batch and rate.")]


def load_source(source: str, users: Path | None, items: Path | None, options: dict[str, Any]) -> Dataset:
    with progress_bars() as progress:
        return api.load(source, users, items, progress, **fields_of(Reading, options))


def listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def assignments(texts: list[str] | None) -> dict[str, str]:
    for text in texts or []:
        if "=" not in text:
            raise UserError(f"Expected NAME=VALUE, not {text!r}.")
    return {name.strip().lower(): value for name, _, value in (text.partition("=") for text in texts or [])}
