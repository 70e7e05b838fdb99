"""Finding users and items by id, by title, or by some of a title's words."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from tcncf.core.errors import UserError
from tcncf.data.dataset import Side
from tcncf.data.readers.bundle import Upload
from tcncf.data.readers.text import decode

# Letters that Unicode does not take apart into a plain letter and an accent. Apostrophes go: "dont" finds "don't".
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "'": "", "’": ""}
)
_IN_BRACKETS = re.compile(r"\([^()]*\)")
NAMED_IN_A_MESSAGE = 3
MAX_COMMAS_IN_TITLE = 4
# Ids or titles: several, one text with commas between them, or a file with one on each line.
Names = Iterable[object] | str | Path


class Found(NamedTuple):
    """Indices in the order given, each once; and what was guessed or skipped on the way."""

    indices: np.ndarray
    notes: list[str]


def words_of(text: str) -> list[str]:
    """Without case, accents or punctuation.

    >>> words_of("Amélie's Café, The (2001)")
    ['amelies', 'cafe', 'the', '2001']
    """
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_LETTERS)
    if not letters.isascii():
        letters = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.findall(r"[^\W_]+", letters)


class Finder:
    """`counts` says how many interactions each row has: of equally good matches, the busiest comes first."""

    def __init__(self, side: Side, counts: np.ndarray) -> None:
        self.side = side
        self.counts = counts

    def search(self, query: str) -> np.ndarray:
        """The rows that have all of these words, in any order and whole or in part. The best match comes first."""
        words = words_of(query)
        has_parts = np.full(len(self.side), len(words) > 0)
        has_beginnings = has_parts.copy()
        for word in words:
            has_parts &= self._texts.str.contains(word, regex=False)
            has_beginnings &= self._texts.str.contains(f" {word}", regex=False)
        is_exact = np.zeros(len(self.side), bool)
        is_exact[self.exactly(query)] = True
        rows = np.flatnonzero(has_parts | is_exact)
        return rows[np.lexsort((-self.counts[rows], ~has_beginnings[rows], ~is_exact[rows]))]

    def exactly(self, name: object) -> list[int]:
        """The row with this id, or else the rows with this title. What a title has in brackets may be left out."""
        text = str(name).strip()
        if text in self.side.ids:
            return [self.side.index_of(text)]
        rows = self._by_title.get(_title_key(text), [])
        in_the_same_order = [row for row in rows if words_of(self.side.titles[row]) == words_of(text)]
        return in_the_same_order or rows

    def one(self, name: object) -> Found:
        """The one row that an id or a title means. Part of a title will do where it fits no other."""
        text = str(name).strip()
        kind = self.side.kind
        rows = self.exactly(text)
        if len(rows) == 1:
            return Found(np.array(rows), [])
        could_be_a_title = self.side.titled > 0 and any(letter.isalpha() for letter in text)
        if not rows and could_be_a_title:
            rows = self.search(text).tolist()
        if not rows:
            raise UserError(
                f"There is no {kind} with the id {text!r}, or that name; ids look like {self.side.ids[0]!r}."
            )
        choices = [f"{self.side.titles[row]} (id {self.side.ids[row]})" for row in rows[:NAMED_IN_A_MESSAGE]]
        if len(rows) > 1:
            raise UserError(f"{text!r} fits {len(rows):,} {kind}s, such as {' and '.join(choices)}; give an id.")
        return Found(np.array(rows), [f"{text!r} was taken to mean {choices[0]}."])

    def each(self, names: Names) -> Found:
        """One row for each name. A name that fits none, or several, is skipped with a note."""
        rows: list[int] = []
        notes: list[str] = []
        for name in self._listed(names):
            try:
                found = self.one(name)
            except UserError as error:
                notes.append(f"{error.message} It was skipped.")
                continue
            rows.extend(found.indices)
            notes.extend(found.notes)
        return Found(pd.unique(np.array(rows, int)), notes)

    def every(self, names: Names) -> Found:
        """Every row with one of these ids or whole titles. For long lists: it guesses nothing, and leaves one note."""
        rows: list[int] = []
        unknown = []
        for name in self._listed(names):
            matches = self.exactly(name)
            rows.extend(matches)
            if not matches:
                unknown.append(repr(str(name)))
        notes = []
        if unknown:
            examples = ", ".join(unknown[:NAMED_IN_A_MESSAGE])
            notes.append(
                f"Skipped {len(unknown):,} that no {self.side.kind} has as its id or title, such as {examples}."
            )
        return Found(pd.unique(np.array(rows, int)), notes)

    def _listed(self, names: Names) -> list[object]:
        """One text is cut at its commas, except at those within a title."""
        if isinstance(names, Path):
            return [line.strip() for line in _text_in(names).splitlines() if line.strip()]
        if not isinstance(names, Iterable):
            return [names]
        if not isinstance(names, str):
            return list(names)
        pieces = [piece for piece in names.split(",") if piece.strip()]
        listed: list[object] = []
        while pieces:
            count = self._pieces_of_first_name(pieces)
            listed.append(",".join(pieces[:count]).strip())
            del pieces[:count]
        return listed

    def _pieces_of_first_name(self, pieces: list[str]) -> int:
        if pieces[0].strip() not in self.side.ids:
            for count in range(min(len(pieces), MAX_COMMAS_IN_TITLE + 1), 1, -1):
                if self.exactly(",".join(pieces[:count])):
                    return count
        return 1

    @cached_property
    def _texts(self) -> pd.Index:
        """Each row's words, every one of them after a space."""
        texts = self.side.ids + " " + self.side.titles + " " + self.side.words
        return pd.Index([" " + " ".join(words_of(text)) for text in texts.tolist()])

    @cached_property
    def _by_title(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, title in enumerate(self.side.titles.tolist()):
            for key in {_title_key(title), _title_key(_IN_BRACKETS.sub("", title))}:
                if key:
                    rows.setdefault(key, []).append(row)
        return rows


def _title_key(title: str) -> str:
    """The same for "The Matrix" and "Matrix, The"."""
    return " ".join(sorted(words_of(title)))


def _text_in(file: Path) -> str:
    if not file.is_file():
        raise UserError(f"There is no file {file}.")
    text, _ = decode(Upload(file.name, file.read_bytes()), encoding=None)
    return text
