"""A network's shape in plain numbers, which pages can hold without torch."""

from typing import NamedTuple


class Lane(NamedTuple):
    """One channel."""

    name: str
    title: str
    summary: str
    inputs: list[tuple[str, int]]
    layers: list[tuple[str, int]]
    # Trainable ones only. Those that two channels share count for both.
    parameters: int


class Outline(NamedTuple):
    users: int
    items: int
    lanes: list[Lane]
    parameters: int
