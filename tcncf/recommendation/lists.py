"""Lists for one user, for a newcomer or for everyone, asked for in the data's own ids and titles."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd

from tcncf.core import console
from tcncf.core.errors import Note, UserError, by_interface, worded
from tcncf.core.progress import Progress
from tcncf.data.history import History
from tcncf.data.split import Split
from tcncf.evaluation.ranks import blocks
from tcncf.models.model import Model
from tcncf.recommendation.newcomers import peers_by_attributes
from tcncf.recommendation.offers import Offer, Options, offer_of
from tcncf.recommendation.people import PeopleScorer, Person
from tcncf.recommendation.ranking import Ranking, check_length
from tcncf.recommendation.search import Finder, Found, Names
from tcncf.recommendation.terms import Terms, row_of, terms_of

MAX_LIST_ROWS = 20_000_000


class Recommender:
    """A trained run, ready to be asked. Each `for_` method also takes the keywords of `Options`."""

    def __init__(self, model: Model, split: Split, name: str, run_id: str, reads_training_only: bool = False) -> None:
        self.model = model
        self.split = split
        self.data = split.data
        self.name = name
        self.run_id = run_id
        self.reads_training_only = reads_training_only
        self.scorer = PeopleScorer(model, split.data)

    def __repr__(self) -> str:
        sizes = f"{self.data.n_users:,} users and {self.data.n_items:,} items of {self.split.source.name}"
        methods = "for_user(id), for_newcomer(ids), similar_to(id), for_everyone(k) and search(words)"
        return f"Recommender of run {self.run_id} ({self.name}), for {sizes}.\nAsk it with {methods}."

    @cached_property
    def users(self) -> Finder:
        return Finder(self.data.users, self.split.everything.counts)

    @cached_property
    def items(self) -> Finder:
        counts = np.pad(self.split.everything.item_counts, (0, len(self.data.new_items)))
        return Finder(self.data.catalogue, counts)

    @property
    def never_trained_on(self) -> int:
        """How many of the data's interactions were held out."""
        return len(self.split.source) - len(self.split.train)

    @property
    def reads_attributes(self) -> bool:
        """A newcomer's attributes choose among the trained users, which only a model with rows for them needs."""
        return self.scorer.by_identity is not None

    @property
    def why_no_new_items(self) -> str:
        """Empty where a list can hold new items."""
        if len(self.data.new_items) == 0:
            return "This data has no new items: they are the rows of an item table that nobody has chosen yet."
        if not self.model.scores_new_items:
            return (
                f"{self.name} reads nothing that describes an item, so it cannot place new ones; "
                "train tcncf-content or content-knn."
            )
        return ""

    def search(self, words: str, k: int = 10, users: bool = False) -> pd.DataFrame:
        """The items, or users, whose title has these words in any order: id, title and interactions."""
        finder = self.users if users else self.items
        rows = finder.search(words)[:k]
        side = finder.side
        return pd.DataFrame({"id": side.ids[rows], "title": side.titles[rows], "interactions": finder.counts[rows]})

    def find_user(self, name: object) -> Found:
        text = str(name).strip()
        if text in self.split.source.users.ids and text not in self.data.users.ids:
            raise UserError(f"All that user {text!r} did was held out of this run; {self._way_to_everything}.")
        return self.users.one(text)

    def held_out(self, user_id: object) -> list[int]:
        """The indices of the items that the test asked this user about."""
        if self.split.test is None:
            return []
        return self.split.test.of(self.find_user(user_id).indices[0]).tolist()

    def for_user(
        self, user_id: object, before_test: bool = False, fresh: Names | None = None, **options: Unpack[Options]
    ) -> Ranking:
        """`fresh` holds what they have chosen since, oldest first; items that they already had are passed over.

        With `before_test`, the user is as the test saw them, and the list holds the items that it ranked.
        """
        found = self.find_user(user_id)
        user = int(found.indices[0])
        offer = self._offer(self._as_tested(options) if before_test else options)
        if before_test:
            assert self.split.test is not None
            history = self.split.test.history
            seen = history.of(user)
        else:
            history = self.split.everything
            seen = self._seen(user)
        person = Person(self._readable(history), user)
        notes = found.notes
        if fresh is not None:
            chosen = self._chosen(fresh)
            further = chosen.indices[~np.isin(chosen.indices, seen)]
            person = replace(person, fresh=further[further < self.data.n_items])
            seen = np.concatenate([seen, further])
            notes = notes + chosen.notes
        ranking = self._ranking(person, self.scorer.terms(person, offer.items), seen, offer, notes)
        _tell(ranking.notes, options)
        return ranking

    def for_newcomer(
        self, liked: Names, attributes: Mapping[str, Any] | None = None, **options: Unpack[Options]
    ) -> Ranking:
        """`liked` holds items, oldest first."""
        ranking = self._for_picks(self._chosen(liked), attributes or {}, self._offer(options))
        _tell(ranking.notes, options)
        return ranking

    def similar_to(self, item_id: object, **options: Unpack[Options]) -> Ranking:
        """What goes with an item: the list of someone who has chosen it and nothing else."""
        found = self.items.one(item_id)
        if found.indices[0] >= self.data.n_items:
            title = self.data.catalogue.titles[found.indices[0]]
            raise UserError(
                f"Nobody that this run was trained on has chosen {title}, so nothing is known to go with it."
            )
        ranking = self._for_picks(found, {}, self._offer(options))
        _tell(ranking.notes, options)
        return ranking

    def for_everyone(self, k: int = 10, progress: Progress | None = None, **options: Unpack[Options]) -> pd.DataFrame:
        """Every user's top k: user, rank, id, title and score. Its notes are in `attrs["notes"]`."""
        check_length(k)
        offer = self._offer(options)
        everyone = np.arange(self.data.n_users)
        if len(everyone) * min(k, int(offer.is_allowed.sum())) > MAX_LIST_ROWS:
            raise UserError(f"That is more than {MAX_LIST_ROWS:,} rows; ask for shorter lists.")
        history = self._readable(self.split.everything)
        lists, scores = [], []
        with console.progress_or_bar(progress) as progress:
            for block in blocks(len(everyone), len(offer.items)):
                progress("Lists", block.start / len(everyone))
                terms = terms_of(self.scorer.scorer(history), everyone[block], offer.items)
                for row, user in enumerate(everyone[block]):
                    ranking = self._ranking(Person(history, user), row_of(terms, row), self._seen(user), offer, [])
                    lists.append(ranking.best(k))
                    scores.append(ranking.scores[lists[-1]])
        lengths = [len(best) for best in lists]
        items = np.concatenate(lists)
        table = pd.DataFrame(
            {
                "user": self.data.users.ids.repeat(lengths),
                "rank": np.concatenate([np.arange(1, length + 1) for length in lengths]),
                "id": self.data.catalogue.ids[items],
                "title": self.data.catalogue.titles[items],
                "score": np.concatenate(scores, dtype=float),
            }
        )
        table.attrs["notes"] = offer.notes + self._held_out_notes()
        _tell(table.attrs["notes"], options)
        return table

    def _for_picks(self, picks: Found, attributes: Mapping[str, Any], offer: Offer) -> Ranking:
        known = picks.indices[picks.indices < self.data.n_items]
        if len(known) == 0:
            raise UserError(" ".join(["Name at least one item that this run knows.", *picks.notes[:1]]))
        peers = peers_by_attributes(self.data.users, attributes) if attributes else None
        person = Person(self._readable(self.split.everything), fresh=known, peers=peers)
        notes = list(picks.notes)
        if attributes and not self.reads_attributes:
            notes.append(f"{self.name} reads no attributes of users, so those given change nothing.")
        ranking = self._ranking(person, self.scorer.terms(person, offer.items), picks.indices, offer, notes)
        if ranking.is_personal:
            return ranking
        return replace(ranking, notes=(*ranking.notes, f"{self.name} makes nothing of that: this is everyone's list."))

    def _ranking(self, person: Person, terms: Terms, seen: np.ndarray, offer: Offer, notes: list[str]) -> Ranking:
        is_offered = offer.is_allowed.copy()
        if not offer.include_seen:
            is_offered[seen[seen < len(is_offered)]] = False
        ranking = Ranking(self.scorer, person, terms, seen, is_offered, notes=(*notes, *offer.notes))
        return ranking.without(offer.muted)

    def _offer(self, options: Options) -> Offer:
        return offer_of(options, self.items, self.data.n_items, self.why_no_new_items)

    def _as_tested(self, options: Options) -> Options:
        test = self.split.test
        if test is None:
            raise UserError("This run was trained on everything, so no test saw its users.")
        if test.among is None:
            return options
        if self.why_no_new_items:
            raise UserError(self.why_no_new_items)
        return {**options, "among": self.data.catalogue.ids[test.among]}

    def _chosen(self, names: Names) -> Found:
        found = self.items.each(names)
        notes = list(found.notes)
        for item in found.indices[found.indices >= self.data.n_items]:
            notes.append(
                f"{self.data.catalogue.titles[item]} is new to this run, so choosing it tells the model nothing."
            )
        return Found(found.indices, notes)

    def _seen(self, user: int) -> np.ndarray:
        """A user may also have items that were kept from the model as new."""
        own = self.split.everything.of(user)
        test = self.split.test
        if test is None or test.among is None:
            return own
        return np.concatenate([own, test.of(user)])

    def _readable(self, history: History) -> History:
        return self.split.train if self.reads_training_only else history

    def _held_out_notes(self) -> list[str]:
        if self.never_trained_on == 0:
            return []
        missed = f"This run was not trained on {self.never_trained_on:,} interactions that were held out to test it"
        if absent := len(self.split.source.users) - self.data.n_users:
            missed += f", and has no list for {absent:,} users"
        return [f"{missed}. For real use, {self._way_to_everything}."]

    @property
    def _way_to_everything(self) -> str:
        return by_interface(
            python=f"call tcncf.train_on_everything({self.run_id!r})",
            command=f"run `{console.program()} train-on-everything {self.run_id}`",
            app="press “Train on everything”",
        )


def _tell(notes: Iterable[str], options: Options) -> None:
    if not options.get("quiet"):
        for note in notes:
            warnings.warn(Note(worded(note, "python")), stacklevel=3)
