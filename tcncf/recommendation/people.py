"""Scoring anyone: a trained user, a trained user who has chosen more since, or a newcomer."""

from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
from torch import nn

from tcncf.data.history import History
from tcncf.data.training_data import TrainingData
from tcncf.models.model import Model, SelfTrained
from tcncf.models.network import Network
from tcncf.models.scoring import Scorer
from tcncf.recommendation.newcomers import EMPHASIS, LikeMinded
from tcncf.recommendation.terms import Terms, panel_size, row_of, some_of, terms_of


@dataclass(frozen=True, eq=False)
class Person:
    """Someone to be scored, with all that the model may read."""

    # Everyone's interactions.
    history: History
    # Their index in it, or None for a newcomer.
    user: int | None = None
    # What they have chosen besides, oldest first.
    fresh: np.ndarray = field(default_factory=lambda: np.array([], int))
    # The trained users who have a newcomer's attributes.
    peers: np.ndarray | None = None

    def items_in(self, history: History) -> np.ndarray:
        """Their own rows of this history, and then the fresh ones."""
        if self.user is None:
            return self.fresh
        return np.concatenate([history.of(self.user), self.fresh])

    @property
    def items(self) -> np.ndarray:
        return self.items_in(self.history)

    def copies(self, keeps: np.ndarray) -> History:
        """The history with a further user for each row of `keeps`, which says which of `items` that copy has."""
        history = self.history
        copy, place = np.nonzero(keeps)
        seconds = None
        if history.seconds is not None:
            earlier = history.seconds[:0] if self.user is None else history.seconds[history.user == self.user]
            own = np.concatenate([earlier, np.full(len(self.fresh), history.seconds.max())])
            seconds = np.concatenate([history.seconds, own[place]])
        return replace(
            history,
            user=np.concatenate([history.user, history.n_users + copy], dtype=history.user.dtype),
            item=np.concatenate([history.item, self.items[place]], dtype=history.item.dtype),
            n_users=history.n_users + len(keeps),
            seconds=seconds,
        )


class PeopleScorer:
    """Takes a model in two halves, either of which may be missing.

    `by_history` is the half that reads what a user has done, and so takes anyone as they are. `by_identity` is the
    half that holds something for each trained user; for anyone else, it blends like-minded users.
    """

    def __init__(self, model: Model, data: TrainingData) -> None:
        self.model = model
        self.data = data
        self.by_history, self.by_identity = _halves(model, data)
        self._scorers: dict[History, Scorer] = {}
        self._panels: dict[History, Terms] = {}
        self._averages: dict[History, Terms] = {}
        self._like_minded: LikeMinded | None = None

    @property
    def scored_items(self) -> np.ndarray:
        """Every item of which the model has an opinion."""
        return np.arange(len(self.data.catalogue) if self.model.scores_new_items else self.data.n_items)

    @property
    def identity_terms(self) -> list[str]:
        """The names of the terms that come from `by_identity`."""
        if isinstance(self.by_identity, Network):
            return list(self.by_identity.channels)
        return [] if self.by_identity is None else list(self.average(self.data.history))

    def scorer(self, history: History) -> Scorer:
        if history not in self._scorers:
            self._scorers[history] = Scorer(self.model, history)
        return self._scorers[history]

    def panel(self, history: History) -> Terms:  # each (users, scored items)
        """The terms of a fixed sample of users."""
        if history not in self._panels:
            users = some_of(self.data.n_users, panel_size(self.data.n_items))
            self._panels[history] = terms_of(self.scorer(history), users, self.scored_items)
        return self._panels[history]

    def average(self, history: History) -> Terms:  # each (scored items,)
        """The average user's terms."""
        if history not in self._averages:
            self._averages[history] = {name: term.mean(0, dtype=float) for name, term in self.panel(history).items()}
        return self._averages[history]

    def terms(self, person: Person, items: np.ndarray) -> Terms:  # each (items,)
        if person.user is None:
            terms = {name: term[items] for name, term in self.average(person.history).items()}
        else:
            terms = row_of(terms_of(self.scorer(person.history), np.array([person.user]), items), 0)
        if len(person.fresh) == 0:
            return terms
        if self.by_history is not None:
            whole = np.ones((1, len(person.items)), bool)
            terms |= row_of(self.terms_of_copies(person, whole, items), 0)
        if self.by_identity is not None:
            for name, shift in self._shifts(person, items).items():
                terms[name] = terms[name] + shift
        return terms

    def terms_of_copies(self, person: Person, keeps: np.ndarray, items: np.ndarray) -> Terms:  # each (copies, items)
        """What `by_history` says of copies of a person, each with the items that its row of `keeps` marks."""
        assert self.by_history is not None
        copies = person.history.n_users + np.arange(len(keeps))
        return terms_of(Scorer(self.by_history, person.copies(keeps)), copies, items)

    def blend_scale(self, person: Person) -> float:
        """It is set by all of their items, so that a fresh one counts for less the more they had before."""
        like_minded = self.like_minded(person.history)
        weights = like_minded.weights(person.items_in(self.data.history), person.user)
        scale = like_minded.scale(weights)
        if person.user is None:
            scale *= EMPHASIS
        if person.peers is not None:
            scale *= np.sqrt(1 - like_minded.agreement(person.peers))  # picks tell what attributes leave open
        return scale

    def like_minded(self, history: History) -> LikeMinded:
        assert self.by_identity is not None
        if self._like_minded is None:
            self._like_minded = LikeMinded(self.by_identity, self.data.history, self.average(history))
        return self._like_minded

    def _shifts(self, person: Person, items: np.ndarray) -> Terms:
        """How far fresh items and attributes move the terms of `by_identity`."""
        like_minded = self.like_minded(person.history)
        weights = self.blend_scale(person) * like_minded.weights(person.fresh, person.user)
        shifts = like_minded.blend(weights, items)
        if person.peers is None:
            return shifts
        shared = like_minded.shared_taste(person.peers, items)
        return {name: shifts[name] + shared[name] for name in shifts}


def _halves(model: Model, data: TrainingData) -> tuple[Model | None, Model | None]:
    if isinstance(model, SelfTrained):
        return model, None
    if not isinstance(model, Network):
        return (None, model) if _has_user_rows(model, data) else (model, None)
    by_identity = [name for name, channel in model.channels.items() if _has_user_rows(channel, data)]
    by_history = [name for name in model.channels if name not in by_identity]
    return _only(model, by_history), _only(model, by_identity)


def _has_user_rows(module: nn.Module, data: TrainingData) -> bool:
    """A table of users may also have a row for padding, or rows for the items."""
    lengths = {data.n_users, data.n_users + 1, data.n_users + data.n_items}
    return any(lengths.intersection(tensor.shape[:1]) for tensor in chain(module.parameters(), module.buffers()))


def _only(network: Network, names: list[str]) -> Network | None:
    """These channels, with the shares that they have in the whole network."""
    if not names:
        return None
    part = Network({name: network.channels[name] for name in names})
    part.shares = network.shares[[list(network.channels).index(name) for name in names]]
    return part
