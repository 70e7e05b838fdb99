"""Which items a list may hold."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from tcncf.core.errors import UserError, option
from tcncf.recommendation.search import Finder, Names


class Options(TypedDict, total=False):
    """The keywords that every list takes."""

    # Only these items, such as those in stock. New ones among them are listed too.
    among: Names | None
    without: Names | None
    include_seen: bool
    include_new: bool
    # Channels whose parts are taken out of every score.
    mute: Iterable[str] | str
    # Keep the notes on the result, and raise no warnings.
    quiet: bool


@dataclass(frozen=True, eq=False)
class Offer:
    """`Options`, with their names looked up."""

    # Over the known items, and also over the new ones if any of those is allowed.
    is_allowed: np.ndarray
    include_seen: bool
    muted: list[str]
    notes: list[str]

    @property
    def items(self) -> np.ndarray:
        return np.arange(len(self.is_allowed))


def offer_of(options: Options, catalogue: Finder, first_new: int, why_no_new_items: str) -> Offer:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise UserError(f"A list has no option {unknown.pop()!r}; it has: {', '.join(Options.__annotations__)}.")
    if options.get("include_new") and why_no_new_items:
        raise UserError(why_no_new_items)

    is_allowed = np.zeros(len(catalogue.side), bool)
    notes = []
    if (among := options.get("among")) is not None:
        found = catalogue.every(among)
        if len(found.indices) == 0:
            raise UserError(f"{option('among', label='Only among')} names no item that this run knows.")
        is_allowed[found.indices] = True
        notes += found.notes
    elif options.get("include_new"):
        is_allowed[:] = True
    else:
        is_allowed[:first_new] = True
    if (without := options.get("without")) is not None:
        found = catalogue.every(without)
        is_allowed[found.indices] = False
        notes += found.notes

    new_count = np.count_nonzero(is_allowed[first_new:])
    if new_count and why_no_new_items:
        notes.append(f"New items are left out ({new_count:,}). {why_no_new_items}")
    if why_no_new_items or not new_count:
        is_allowed = is_allowed[:first_new]

    mute = options.get("mute", [])
    muted = mute.replace(",", " ").split() if isinstance(mute, str) else list(mute)
    return Offer(is_allowed, options.get("include_seen", False), muted, notes)
