"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tcncf import api
from tcncf.cli.terminal import err, fields_of, printable, progress_bars
from tcncf.core.errors import UserError

Source = Annotated[str, Argument(help="sample, shop, synthetic, ml-100k, ml-1m, ml-25m, stored data, or a path.")]
RunId = Annotated[str, Argument(help="A run's id, from `tcncf runs`, or its exported file.")]
Users = Annotated[Path | None, Option(help="A table of user attributes.", rich_help_panel="Reading")]
Items = Annotated[Path | None, Option(help="A table of item titles and attributes.", rich_help_panel="Reading")]
Test = Annotated[Path | None, Option(help="A table of interactions to test on.", rich_help_panel="Reading")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document.")]
Paper = Annotated[bool, Option("--paper", help="Start from the paper's optimiser, batch and rate.")]


def load_source(
    source: str,
    users: Path | None,
    items: Path | None,
    options: dict[str, Any],
    test: Path | None = None,
    show: bool = True,
) -> api.Dataset:
    """With `show`, say on standard error how the files were read."""
    with progress_bars() as progress:
        data = api.load(source, users, items, progress, test=test, quiet=True, **fields_of(api.Reading, options))
    was_read_before = source in api.SHIPPED or any(source in (kept.name, kept.key) for kept in api.stored_data())
    if show and not was_read_before:
        for line in api.data_lines(data, "command"):
            err.print(printable(line))
    return data


def listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def assignments(texts: list[str] | None) -> dict[str, str]:
    for text in texts or []:
        if "=" not in text:
            raise UserError(f"Expected NAME=VALUE, not {text!r}.")
    return {name.strip().lower(): value for name, _, value in (text.partition("=") for text in texts or [])}
