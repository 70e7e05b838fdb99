"""A split is a question put to a model: what it learns from, and what it is then asked. See splits/ for each."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
import pandas as pd

from tcncf.core.errors import UserError, option
from tcncf.core.settings import Setting
from tcncf.data.dataset import Dataset, Side, Size
from tcncf.data.history import History
from tcncf.data.training_data import TrainingData

MIN_TESTED_USERS = 5

VALIDATION = Setting(
    "validation",
    True,
    "Hold out more data for curves and early stopping; off is the papers' way.",
    group="Protocol",
)
SPLIT_SEED = Setting(
    "split_seed",
    0,
    "Fixes timestamp ties, the items to rank against, and which items are new.",
    group="Protocol",
    at_least=0,
    below=2**32,
)


class Role(IntEnum):
    """The part that an interaction plays."""

    TRAIN = 0
    VALIDATION = 1
    TEST = 2
    OUT_OF_REACH = 3


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Interactions, grouped by user, to be ranked by a model that may read `history`."""

    user: np.ndarray
    item: np.ndarray
    history: History
    # Where each user has one item: makes the (users, negatives) items to rank it against, with -1 for padding.
    draw_negatives: Callable[[], np.ndarray] | None = None
    # The items are ranked among these new items alone, instead of among all that the user has not seen.
    among: np.ndarray | None = None

    @cached_property
    def users(self) -> np.ndarray:
        return np.unique(self.user)

    @cached_property
    def starts(self) -> np.ndarray:
        """The rows of the n-th tested user are starts[n] to starts[n + 1]."""
        return np.append(np.searchsorted(self.user, self.users), len(self.user))

    @property
    def is_sampled(self) -> bool:
        return self.draw_negatives is not None

    @cached_property
    def candidates(self) -> np.ndarray:
        """(users, 1 + negatives), with the held-out item first."""
        assert self.draw_negatives is not None
        return np.column_stack([self.item, self.draw_negatives()])

    def of(self, user: int) -> np.ndarray:
        first, last = np.searchsorted(self.user, [user, user + 1])
        return self.item[first:last]


@dataclass(frozen=True, eq=False)
class Split:
    source: Dataset
    data: TrainingData
    # Every interaction among the users and items of `data`, held out or not: what a list must leave out.
    everything: History
    # A `Role` for each row of `source`.
    roles: np.ndarray
    validation: HeldOut | None = None
    test: HeldOut | None = None
    # Where validation is a rehearsal on less data: the split on which the model is trained again, and tested.
    again: Split | None = None
    # How many interactions the test cannot reach, by reason.
    out_of_reach: dict[str, int] = field(default_factory=dict)

    @property
    def train(self) -> History:
        return self.data.history

    @property
    def final(self) -> Split:
        return self.again or self

    @property
    def size(self) -> Size:
        """Of all that may be known before the test, so that no default depends on the test."""
        data, test = self.final.data, self.final.test
        return Size(
            users=data.n_users,
            items=data.n_items,
            interactions=len(data.history if test is None else test.history),
            timestamps=data.history.seconds is not None,
        )


def chronological(source: Dataset, seed: int) -> np.ndarray:
    """The rows by user and then by time. Ties fall by a seeded hash: any steadier order would be a pattern to learn."""
    user_hash = pd.util.hash_array(source.users.ids.to_numpy(object), hash_key=f"u{seed:015d}")
    item_hash = pd.util.hash_array(source.items.ids.to_numpy(object), hash_key=f"i{seed:015d}")
    shuffled = np.argsort(pd.util.hash_array(user_hash[source.user] ^ item_hash[source.item]))
    moment = np.zeros(len(source), np.int64)
    if source.seconds is not None:
        undated_first = np.nan_to_num(source.seconds, nan=-np.inf)
        moment = np.unique(undated_first, return_inverse=True)[1]
    if source.given_test is not None:
        moment[source.item == source.given_test[source.user, 0]] = len(source)
    user_and_moment = source.user * np.int64(len(source) + 1) + moment
    return shuffled[np.argsort(user_and_moment[shuffled], kind="stable")]


def history_of(source: Dataset, rows: np.ndarray) -> History:
    """`rows` are in chronological order. An undated row counts as being as old as the oldest."""
    seconds = None
    if source.seconds is not None and not np.isnan(source.seconds[rows]).all():
        seconds = np.nan_to_num(source.seconds[rows], nan=np.nanmin(source.seconds[rows]))
    return History(source.user[rows], source.item[rows], len(source.users), len(source.items), seconds)


def divide(
    source: Dataset,
    order: np.ndarray,
    is_past: np.ndarray,
    is_asked: np.ndarray,
    new_items: np.ndarray | None = None,
) -> Split:
    """Train on the rows that are past, knowing only their users and items; test on those that are asked.

    `new_items` are items of `source` among which the asked rows are ranked, though no past row has them.
    """
    users = np.unique(source.user[is_past])
    items = np.unique(source.item[is_past])
    ranked_new = np.array([], int) if new_items is None else new_items
    user = _places(users, len(source.users))[source.user]
    item = _places(np.concatenate([items, ranked_new]), len(source.items))[source.item]

    def history(keep: np.ndarray) -> History:
        rows = order[keep[order]]
        seconds = history_of(source, rows).seconds
        return History(user[rows], item[rows], len(users), len(items), seconds).at_its_end()

    known_items = Side("item", source.items.table.iloc[items])
    unknown_items = pd.concat([source.items.table.iloc[ranked_new], source.new_items.table])
    data = TrainingData(
        Side("user", source.users.table.iloc[users]),
        known_items,
        Side("item", unknown_items, like=known_items),
        history(is_past),
    )
    is_in_reach = (user >= 0) & (item >= 0)
    is_tested = is_asked & is_in_reach
    tested = order[is_tested[order]]
    among = None if new_items is None else len(items) + np.arange(len(new_items))
    return Split(
        source,
        data,
        everything=history(is_in_reach & (item < len(items))),
        roles=np.select([is_past, is_tested], [Role.TRAIN, Role.TEST], Role.OUT_OF_REACH),
        test=HeldOut(user[tested], item[tested], data.history, among=among),
        out_of_reach={
            "of users with no past": int(np.count_nonzero(is_asked & (user < 0))),
            "with items that nobody had": int(np.count_nonzero(is_asked & (user >= 0) & (item < 0))),
        },
    )


def with_rehearsal(final: Split, rehearsal: Split) -> Split:
    """Validation asks the same question one step earlier; the model then trains again on all of `final`'s past."""
    require_users(rehearsal, f"for validation; go without it, with {option('validation', False)}")
    roles = np.where(rehearsal.roles == Role.TEST, Role.VALIDATION, final.roles)
    return replace(
        rehearsal, validation=rehearsal.test, test=None, again=final, roles=roles, out_of_reach=final.out_of_reach
    )


def require_users(split: Split, advice: str) -> None:
    assert split.test is not None
    tested = len(split.test.users)
    if tested < MIN_TESTED_USERS:
        raise UserError(
            f"Only {tested} users of {split.source.name} have both a past and something to predict, "
            f"and at least {MIN_TESTED_USERS} are needed {advice}."
        )


def _places(kept: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` indices, its place in `kept`, or -1."""
    places = np.full(count, -1, np.int32)
    places[kept] = np.arange(len(kept))
    return places
