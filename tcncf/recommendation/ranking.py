"""One person's scores over the catalogue: their order, their parts and their reasons."""

import html
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tcncf.core.errors import UserError, worded
from tcncf.data.dataset import Side
from tcncf.models.network import Network
from tcncf.recommendation.people import PeopleScorer, Person
from tcncf.recommendation.reasons import standing_out
from tcncf.recommendation.removal import removal_effects
from tcncf.recommendation.terms import Terms, on_scale_of_known, personal_parts, total_of

POPULAR = "popular"
SHOWN_IN_A_NOTEBOOK = 10
NEGLIGIBLE_SHARE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """Items are given by their index in `items`, which is also the index of what `top` returns.

    Every list has one order: by score, and among equal scores as in the catalogue.
    """

    scorer: PeopleScorer
    person: Person
    # One for each channel, over the known items and, where the list may hold them, the new ones.
    terms: Terms
    # What the person already has, oldest first.
    history: np.ndarray
    is_offered: np.ndarray
    muted: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        table = self.top(SHOWN_IN_A_NOTEBOOK).to_string(index=False)
        return "\n".join([table, *(worded(note, "python") for note in self.notes)])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{html.escape(worded(note, 'python'))}</p>" for note in self.notes)
        return self.top(SHOWN_IN_A_NOTEBOOK).to_html(index=False, float_format="{:.3f}".format) + notes

    @property
    def items(self) -> Side:
        return self.scorer.data.catalogue

    @cached_property
    def scores(self) -> np.ndarray:
        """Minus infinity for an item that is not on offer."""
        return np.where(self.is_offered, self._totals, -np.inf)

    def without(self, muted: Iterable[str]) -> Ranking:
        """The ranking less these channels' parts."""
        muted = tuple(dict.fromkeys(muted))
        for name in muted:
            if name not in self.terms:
                raise UserError(f"This model has no channel {name!r} to mute; it has: {', '.join(self.terms)}.")
        return replace(self, muted=muted)

    def best(self, k: int) -> np.ndarray:
        check_length(k)
        k = min(k, int(self.is_offered.sum()))
        if k == 0:
            return np.array([], int)
        contenders = np.flatnonzero(self.scores >= np.partition(self.scores, -k)[-k])
        return contenders[np.argsort(-self.scores[contenders], kind="stable")[:k]]

    def rank(self, item: int) -> int | None:
        """Its place in `best`, from 1; None if it is not on offer."""
        if item >= len(self.scores) or not self.is_offered[item]:
            return None
        higher = np.count_nonzero(self.scores > self.scores[item])
        equal_and_earlier = np.count_nonzero(self.scores[:item] == self.scores[item])
        return int(higher + equal_and_earlier + 1)

    def rank_in_a_test(self, item: int) -> int:
        """A test gives no credit for a tie: it puts the item after all that have the same score."""
        return int(np.count_nonzero(self.scores >= self.scores[item]))

    def top(self, k: int = 10, because: bool = False) -> pd.DataFrame:
        """The columns are rank, id, title and score; with `because`, also a list of ids for each item."""
        best = self.best(k)
        table = pd.DataFrame(
            {
                "rank": np.arange(1, len(best) + 1),
                "id": self.items.ids[best],
                "title": self.items.titles[best],
                "score": self.scores[best].astype(float),
            },
            index=best,
        )
        if because:
            table["because"] = [self.items.ids[named.index].tolist() for named in self.because(best)]
        return table

    def parts(self, items: Iterable[int]) -> pd.DataFrame:
        """What is popular with everyone, and then what each channel adds for this person. A row sums to the score."""
        items = list(items)
        parts = pd.DataFrame({name: part[items] for name, part in self._personal.items()}, index=items)
        parts = parts.drop(columns=list(self.muted))
        parts.insert(0, POPULAR, self._totals[items] - parts.sum(axis=1))
        return parts

    @property
    def is_personal(self) -> bool:
        """Whether the items that the person does not have are scored at all differently than for anyone else."""
        personal = total_of(self._personal)[self._unseen]
        return len(personal) < 2 or personal.std() > NEGLIGIBLE_SHARE * self._totals[self._unseen].std()

    def because(self, items: Iterable[int]) -> list[pd.Series]:
        """For each item, up to three of the person's own, each with how far the score falls without it."""
        own = self.person.items
        effects = removal_effects(self.scorer, self.person, self.terms, np.array(list(items), int), self.muted)
        named = standing_out(effects, self._totals[self._unseen])
        return [pd.Series(effects[rows, column], own[rows]) for column, rows in enumerate(named)]

    @cached_property
    def _unseen(self) -> np.ndarray:
        return np.setdiff1d(np.arange(self.scorer.data.n_items), self.history)

    @cached_property
    def _totals(self) -> np.ndarray:
        totals = total_of(self.terms)
        model = self.scorer.model
        first_new = self.scorer.data.n_items
        if len(totals) > first_new and isinstance(model, Network):
            describing = total_of(
                {name: term for name, term in self.terms.items() if model.channels[name].scores_new_items}
            )
            new = on_scale_of_known(describing[first_new:], describing[:first_new], totals[:first_new])
            totals = np.concatenate([totals[:first_new], new])
        for name in self.muted:
            totals = totals - self._personal[name]
        return totals

    @cached_property
    def _personal(self) -> Terms:
        """Known and new items are fitted apart, since a channel with no opinion of new ones gives them 0."""
        average = total_of(self.scorer.average(self.person.history))
        first_new = self.scorer.data.n_items
        # Items weigh by popularity, or the many obscure ones would decide the fit. Fresh ones have no say, since
        # the average user was scored before they were counted.
        weights = 1 + np.pad(self.scorer.data.history.item_counts, (0, len(self.scorer.data.new_items)))
        weights[self.person.fresh] = 0
        personal = {name: np.zeros(len(self.is_offered)) for name in self.terms}
        for block in (slice(0, first_new), slice(first_new, len(self.is_offered))):
            if block.stop > block.start:
                terms = {name: term[block] for name, term in self.terms.items()}
                for name, part in personal_parts(terms, average[block], weights[block]).items():
                    personal[name][block] = part
        return personal


def check_length(k: int) -> None:
    if k < 1:
        raise UserError(f"A list needs at least one item, not {k}.")
