"""RecBole's atomic files: ordinary tables whose header gives each column a type, as in `genre:token_seq`."""

import re


def without_type(column: str) -> str:
    return re.sub(r":(token|float)(_seq)?$", "", column)


def is_category(column: str) -> bool:
    """Tokens are categories even where they are spelled as numbers."""
    return column.endswith((":token", ":token_seq"))


def is_list(column: str) -> bool:
    """Its cells are lists, joined by spaces."""
    return column.endswith("_seq")
