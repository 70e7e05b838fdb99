"""Choosing the command, and turning a mistake into one sentence."""

import gc
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import pairwise

import typer

from tcncf.cli.terminal import err, printable
from tcncf.core import console, plugins
from tcncf.core.errors import Note, UserError

# Each command's module in this folder, and its function there.
COMMANDS = {
    "app": ("app", "app"),
    "data": ("data", "data"),
    "train": ("train", "train"),
    "resume": ("train", "resume"),
    "train-on-everything": ("runs", "train_on_everything"),
    "recommend": ("recommend", "recommend"),
    "study": ("study", "study"),
    "report": ("report", "report"),
    "map": ("effect_map", "effect_map"),
    "studies": ("studies", "studies"),
    "rename-study": ("studies", "rename_study"),
    "delete-study": ("studies", "delete_study"),
    "trials": ("studies", "trials"),
    "runs": ("runs", "runs"),
    "export": ("runs", "export_run"),
    "import": ("runs", "import_run"),
}


def main() -> None:
    console.write_utf8()
    warnings.simplefilter("ignore", Note)  # the commands print notes in their own words
    words = sys.argv[1:] or ["--help"]
    try:
        with _importing():
            for file in _plugins_in(words):
                plugins.load_plugin(file)
            commands = _commands_for(words)
        sys.exit(commands(words, prog_name="tcncf", standalone_mode=False))
    except UserError as error:
        message = error.worded("command")
    except OSError as error:
        message = error.strerror or str(error)
        if error.filename:
            message += f": {error.filename}"
        message += "."
    except typer.TyperException as error:
        message = error.format_message()
    err.print(f"Error: {printable(message)}")
    sys.exit(2)


@contextmanager
def _importing() -> Iterator[None]:
    """What is imported lives until the end. Searching it for garbage, now and at exit, would cost most of a second."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _plugins_in(words: list[str]) -> list[str]:
    """Plug-ins load before the command is made, so that their settings become flags too."""
    apart = [value for flag, value in pairwise(words) if flag == "--plugin"]
    joined = [word.removeprefix("--plugin=") for word in words if word.startswith("--plugin=")]
    return apart + joined


def _commands_for(words: list[str]) -> typer.Typer:
    """Only the command that is asked for is imported, since some of them need torch."""
    commands = typer.Typer(add_completion=False)
    commands.callback()(_program)
    for name in [words[0]] if words[0] in COMMANDS else COMMANDS:
        module, function = COMMANDS[name]
        commands.command(name)(getattr(import_module(f"tcncf.cli.{module}"), function))
    return commands


def _program() -> None:
    """Train three-channel neural collaborative filtering, and see what helps."""
