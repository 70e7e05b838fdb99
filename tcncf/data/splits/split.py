"""Leave one out: each user's latest item is for the test, the one before it for validation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tcncf.core.errors import UserError
from tcncf.data.dataset import Dataset
from tcncf.data.history import History

SAMPLED_NEGATIVES = 100
MIN_INTERACTIONS = 3


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One item for each of `users`, to be ranked by a model that may read `history`."""

    users: np.ndarray
    # (users, 1 + negatives): the held-out item comes first, and -1 is padding.
    candidates: np.ndarray
    history: History


class Split:
    def __init__(self, data: Dataset, seed: int = 0, validation: bool = True) -> None:
        self.check(data)
        self.data, self.seed = data, seed
        order = _chronological(data, seed)
        self.everything = History(data.user[order], data.item[order], len(data.users), len(data.items))
        counts, ends = self.everything.counts, self.everything.starts[1:]
        tested = counts >= MIN_INTERACTIONS if data.given_test is None else data.given_test[:, 0] >= 0
        self._is_test, self._is_validation = np.zeros((2, len(data)), bool)
        self._is_test[ends[tested] - 1] = True
        self._is_validation[ends[tested & (counts >= MIN_INTERACTIONS)] - 2] = validation
        self.train = self.everything.where(~self._is_test & ~self._is_validation)

    @staticmethod
    def check(data: Dataset) -> None:
        if np.bincount(data.user).max() < MIN_INTERACTIONS:
            raise UserError(f"No user in {data.name} has the three interactions that a test needs.")

    @cached_property
    def test(self) -> HeldOut:
        users, history = self.everything.user[self._is_test], self.everything.where(~self._is_test)
        if self.data.given_test is not None:
            return HeldOut(users, self.data.given_test[users], history)
        return HeldOut(users, self._candidates(self._is_test, self.everything, stream=0), history)

    @cached_property
    def validation(self) -> HeldOut:
        # Its negatives do not avoid the test item, or the choice of epoch would depend on the test set.
        candidates = self._candidates(self._is_validation, self.everything.where(~self._is_test), stream=1)
        return HeldOut(self.everything.user[self._is_validation], candidates, self.train)

    @property
    def first_tested(self) -> int:
        return int(self.everything.user[self._is_test.argmax()])

    def roles(self, user: int) -> np.ndarray:
        """The part that each of a user's interactions plays, oldest first."""
        rows = slice(*self.everything.starts[user : user + 2])
        return np.select([self._is_test[rows], self._is_validation[rows]], ["test", "validation"], "train")

    def _candidates(self, held_out: np.ndarray, known: History, stream: int) -> np.ndarray:
        random = np.random.default_rng([self.seed, stream])
        candidates = np.full((held_out.sum(), 1 + SAMPLED_NEGATIVES), -1, np.int32)
        candidates[:, 0] = self.everything.item[held_out]
        for row, user in zip(candidates, self.everything.user[held_out], strict=True):
            seen = np.sort(known.of(user))
            unseen = known.n_items - len(seen)
            nth = random.choice(unseen, min(unseen, SAMPLED_NEGATIVES), replace=False)
            row[1 : 1 + len(nth)] = nth + np.searchsorted(seen - np.arange(len(seen)), nth, side="right")
        return candidates


def _chronological(data: Dataset, seed: int) -> np.ndarray:
    """Ties fall by a seeded hash of the two ids: any steadier order would be a pattern to learn."""
    user_hash = pd.util.hash_array(data.users.ids.to_numpy(object), hash_key=f"u{seed:015d}")
    item_hash = pd.util.hash_array(data.items.ids.to_numpy(object), hash_key=f"i{seed:015d}")
    order = np.argsort(pd.util.hash_array(user_hash[data.user] ^ item_hash[data.item]))
    moment = np.zeros(len(data), np.int64)
    if data.seconds is not None:
        moment = np.unique(data.seconds, return_inverse=True)[1]
    if data.given_test is not None:
        moment[data.item == data.given_test[data.user, 0]] = len(data)
    return order[np.argsort((data.user * np.int64(len(data) + 1) + moment)[order], kind="stable")]
