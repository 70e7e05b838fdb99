"""Mistakes that a user can mend, told in the words of the interface in use."""

import re
from typing import Literal

Interface = Literal["python", "command", "app"]

# Private-use characters fence an option's three spellings inside a message.
_OPEN, _BETWEEN, _CLOSE = "\ue000", "\ue001", "\ue002"
_OPTION = re.compile(f"{_OPEN}(?P<python>.*?){_BETWEEN}(?P<command>.*?){_BETWEEN}(?P<app>.*?){_CLOSE}", re.DOTALL)


def option(name: str, value: object = None, *, flag: str | None = None, label: str | None = None) -> str:
    """An option's name, and a value if given, to put in a message. `flag` and `label` replace the usual spellings.

    >>> [worded(option("min_rating", 4), interface) for interface in ("python", "command", "app")]
    ['min_rating=4', '--min-rating 4', '“Min rating: 4”']
    """
    dashed = name.replace("_", "-")
    spaced = name.replace("_", " ").capitalize()
    if value is None:
        keyword, usual_flag, usual_label = f"{name}=", f"--{dashed}", spaced
    elif value is True:
        keyword, usual_flag, usual_label = f"{name}=True", f"--{dashed}", f"{spaced}: on"
    elif value is False:
        keyword, usual_flag, usual_label = f"{name}=False", f"--no-{dashed}", f"{spaced}: off"
    else:
        keyword, usual_flag, usual_label = f"{name}={value!r}", f"--{dashed} {value}", f"{spaced}: {value}"
    return by_interface(python=keyword, command=flag or usual_flag, app=f"“{label or usual_label}”")


def by_interface(python: str, command: str, app: str) -> str:
    """Part of a message that each interface says in its own way."""
    return _OPEN + _BETWEEN.join([python, command, app]) + _CLOSE


def worded(message: str, interface: Interface) -> str:
    return _OPTION.sub(lambda spellings: spellings[interface], message)


class UserError(Exception):
    """A problem the user can mend. The message is one sentence that names the cause.

    `str(error)` names options as Python keywords. To quote one error in another, use `error.message`.
    """

    def __init__(self, message: str) -> None:
        super().__init__(worded(message, "python"))
        self.message = message

    def worded(self, interface: Interface) -> str:
        return worded(self.message, interface)


class Note(UserWarning):
    """How Python callers hear of what the command line and the app show as a note."""
