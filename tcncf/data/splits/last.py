"""Leave one out: each user's latest item is for the test, the one before it for validation."""

from functools import partial

import numpy as np

from tcncf.core.errors import UserError
from tcncf.core.registry import register
from tcncf.core.settings import Settings
from tcncf.data.dataset import Dataset
from tcncf.data.history import History
from tcncf.data.split import SPLIT_SEED, VALIDATION, HeldOut, Role, Split, chronological, history_of
from tcncf.data.training_data import TrainingData

SAMPLED_NEGATIVES = 100
MIN_INTERACTIONS = 3


@register(
    "split",
    "last",
    "What does this user choose next?",
    [VALIDATION, SPLIT_SEED],
    label="The next item",
    place=1,
)
def last(source: Dataset, settings: Settings) -> Split:
    order = chronological(source, settings.split_seed)
    everything = history_of(source, order)
    role = _roles(source, order, everything, settings.validation)
    if not (role == Role.TEST).any():
        raise UserError(f"No user in {source.name} has the three interactions that a test needs.")
    before_test = everything.where(role != Role.TEST)
    train = everything.where(role == Role.TRAIN) if settings.validation else before_test

    def held_out(wanted: Role, history: History, avoided: History, stream: int) -> HeldOut:
        users, items = everything.user[role == wanted], everything.item[role == wanted]
        given = source.given_test
        if wanted == Role.TEST and given is not None:
            return HeldOut(users, items, history, lambda: given[users, 1:])
        return HeldOut(users, items, history, partial(_unseen_items, users, avoided, [settings.split_seed, stream]))

    validation = None
    if (role == Role.VALIDATION).any():
        # Its negatives do not avoid the test item, or the choice of epoch would depend on the test set.
        validation = held_out(Role.VALIDATION, train, avoided=before_test, stream=1)
    roles = np.empty_like(role)
    roles[order] = role
    return Split(
        source,
        TrainingData(source.users, source.items, source.new_items, train),
        everything.at_its_end(),
        roles,
        validation=validation,
        test=held_out(Role.TEST, before_test, avoided=everything, stream=0),
    )


def _roles(source: Dataset, order: np.ndarray, everything: History, with_validation: bool) -> np.ndarray:
    """A role for each row of `everything`. An undated row is never held out, since it may not be the latest."""
    has_enough = everything.counts >= MIN_INTERACTIONS
    is_tested = has_enough if source.given_test is None else source.given_test[:, 0] >= 0
    last_rows = everything.starts[1:] - 1
    role = np.full(len(source), Role.TRAIN, np.int8)
    role[last_rows[is_tested]] = Role.TEST
    if with_validation:
        role[last_rows[is_tested & has_enough] - 1] = Role.VALIDATION
    if source.seconds is not None:
        role[np.isnan(source.seconds[order])] = Role.TRAIN
    return role


def _unseen_items(users: np.ndarray, history: History, seed: list[int]) -> np.ndarray:
    """For each user, distinct items that are not in their history; -1 pads."""
    random = np.random.default_rng(seed)
    negatives = np.full((len(users), SAMPLED_NEGATIVES), -1, np.int32)
    for row, user in zip(negatives, users, strict=True):
        seen = np.sort(history.of(user))
        unseen = history.n_items - len(seen)
        nth_unseen = random.choice(unseen, min(unseen, SAMPLED_NEGATIVES), replace=False)
        seen_before = np.searchsorted(seen - np.arange(len(seen)), nth_unseen, side="right")
        row[: len(nth_unseen)] = nth_unseen + seen_before
    return negatives
