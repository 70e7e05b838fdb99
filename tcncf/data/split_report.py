"""A split in plain words: what is asked, and what the test cannot reach. It reads any split, a plug-in's too."""

import numpy as np
import pandas as pd

from tcncf.data.split import Role, Split
from tcncf.data.splits.last import MIN_INTERACTIONS


def roles(split: Split) -> pd.Categorical:
    """For each interaction of the data set: "train", "validation", "test" or "out of reach"."""
    names = [role.name.lower().replace("_", " ") for role in Role]
    return pd.Categorical.from_codes(split.roles, pd.Index(names))


def division(split: Split) -> str:
    """One sentence on how many interactions play each part."""
    source = split.source
    counts = np.bincount(split.roles, minlength=len(Role)).tolist()
    if counts[Role.TEST] == 0:
        return f"The model trains on all {len(source):,} interactions, so nothing is left to test it on."
    tested = f"{_count(counts[Role.TEST], 'interaction')} of {_count(len(_tested_users(split)), 'user')}"
    trains = f"The model trains on {_count(counts[Role.TRAIN], 'interaction')}"
    if counts[Role.VALIDATION] == 0:
        return f"{trains}, and is tested on {tested}."
    validated = f"is validated on {counts[Role.VALIDATION]:,}"
    if split.again is None:
        return f"{trains}, {validated}, and is tested on {tested}."
    return f"{trains} and {validated}. Then it trains again on both, and is tested on {tested}."


def limits(split: Split) -> list[str]:
    """A sentence for each thing that a score under this question does not speak for."""
    if split.final.test is None:
        return []
    sentences = [_out_of_reach(split), _untested_users(split), _unlearned_items(split), _undated(split)]
    return [sentence for sentence in sentences if sentence]


def _out_of_reach(split: Split) -> str:
    reasons = {reason: count for reason, count in split.out_of_reach.items() if count}
    if not reasons:
        return ""
    missed = sum(reasons.values())
    held_out = missed + np.count_nonzero(split.roles == Role.TEST)
    parts = ", and ".join(f"{count:,} {reason}" for reason, count in reasons.items())
    return f"The test cannot reach {_part(missed, held_out, 'held-out interactions')}: {parts}."


def _untested_users(split: Split) -> str:
    source = split.source
    untested = np.setdiff1d(np.arange(len(source.users)), _tested_users(split))
    if len(untested) == 0:
        return ""
    sentence = f"The test leaves out {_part(len(untested), len(source.users), 'users')}"
    if not _tests_one_item_each(split):
        return f"{sentence}: a user is tested who has both a past and something to predict."
    too_short = np.count_nonzero(np.bincount(source.user)[untested] < MIN_INTERACTIONS)
    if too_short == 0:
        return f"{sentence}."
    if too_short == len(untested):
        return f"{sentence}, who have fewer than {MIN_INTERACTIONS} interactions."
    return f"{sentence}, {too_short:,} of them for having fewer than {MIN_INTERACTIONS} interactions."


def _unlearned_items(split: Split) -> str:
    final = split.final
    assert final.test is not None
    if final.test.among is not None:
        return ""
    unlearned = np.count_nonzero(final.train.item_counts[final.test.item] == 0)
    if unlearned == 0:
        return ""
    part = _part(unlearned, len(final.test.item), "test interactions")
    return f"In {part}, nobody has the item in training, so a model that reads only histories cannot find it."


def _undated(split: Split) -> str:
    seconds = split.source.seconds
    if seconds is None:
        if _tests_one_item_each(split) and split.source.given_test is None:
            return "This data has no times, so a user's “last” item is one drawn at random."
        return ""
    is_undated = np.isnan(seconds)
    if not is_undated.any():
        return ""
    sentence = f"There is no time for {_part(np.count_nonzero(is_undated), len(seconds), 'interactions')}"
    if (split.roles[is_undated] == Role.TRAIN).all():
        return f"{sentence}; those count as the oldest, and are never held out."
    return f"{sentence}; those count as the oldest."


def _tests_one_item_each(split: Split) -> bool:
    return split.final.test is not None and split.final.test.is_sampled


def _tested_users(split: Split) -> np.ndarray:
    return np.unique(split.source.user[split.roles == Role.TEST])


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def _part(part: int | np.integer, whole: int | np.integer, nouns: str) -> str:
    share = f"{part / whole:.0%}"
    if share == "0%":
        share = "under 1%"
    return f"{part:,} of {whole:,} {nouns} ({share})"
