import numpy as np
import pandas as pd
import pytest
from conftest import club_rows
from hypothesis import assume, given
from hypothesis import strategies as st

import tcncf
from tcncf.data.splits import split_of

logs = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 12), st.integers(0, 4)), min_size=12, max_size=80)


def load(log):
    data = tcncf.load(pd.DataFrame(log, columns=["user", "item", "time"]))
    assume(np.bincount(data.user).max() >= 3)
    return data


def pairs(users, items):
    return set(zip(users.tolist(), items.tolist(), strict=True))


@given(logs, st.booleans())
def test_the_parts_cover_the_data_once_and_the_test_item_is_latest(log, validation):
    data = load(log)
    split = split_of(data, {"validation": validation})
    parts = [pairs(split.train.user, split.train.item)]
    parts += [pairs(part.user, part.item) if part else set() for part in (split.validation, split.test)]
    assert sum(map(len, parts)) == len(data) and set.union(*parts) == pairs(data.user, data.item)
    assert set(split.test.users) == set(np.flatnonzero(np.bincount(data.user) >= 3))
    assert len(parts[1]) == (len(parts[2]) if validation else 0)
    for user, item in parts[2]:
        assert data.seconds[(data.user == user) & (data.item == item)] == data.seconds[data.user == user].max()


@given(logs)
def test_test_negatives_are_all_the_untouched_items_of_a_small_catalogue(log):
    split = split_of(load(log))
    for user, row in zip(split.test.users, split.test.candidates, strict=True):
        untouched = set(range(split.train.n_items)) - set(split.everything.of(user))
        assert sorted(row[1:][row[1:] >= 0]) == sorted(untouched)


@given(logs, st.randoms())
def test_row_order_changes_nothing(log, random):
    first, second = load(log), load(random.sample(log, len(log)))
    assert first.key == second.key
    assert np.array_equal(split_of(first).test.candidates, split_of(second).test.candidates)


def test_a_hundred_distinct_negatives_the_same_with_and_without_validation(clubs):
    candidates = split_of(clubs).test.candidates
    assert all(len(set(row)) == 101 and row.min() >= 0 for row in candidates)
    assert np.array_equal(candidates, split_of(clubs, {"validation": False}).test.candidates)
    assert not np.array_equal(candidates, split_of(clubs, {"split_seed": 1}).test.candidates)


@pytest.mark.parametrize("columns", [["user", "item", "timestamp"], ["user", "item"]])
def test_ties_fall_by_neither_row_nor_id_order(columns):
    rows = club_rows(users=1000, length=5, clubs=1).assign(timestamp=0).sort_values(["user", "item"])
    split = split_of(tcncf.load(rows[columns]))
    places = [
        sorted(split.everything.of(user)).index(item)
        for user, item in zip(split.test.users, split.test.candidates[:, 0], strict=True)
    ]
    assert np.bincount(places) == pytest.approx([200] * 5, abs=45)


def test_a_repeated_pair_counts_once_at_its_first_time():
    data = tcncf.load(pd.DataFrame({"user": "a", "item": list("xyzx"), "time": [1, 2, 3, 4]}))
    assert data.items.ids[split_of(data).everything.item].tolist() == ["x", "y", "z"]
    assert data.dropped == {"repeats of a user and item": 1}


def test_data_too_short_to_test_is_refused():
    with pytest.raises(tcncf.UserError, match="three interactions"):
        tcncf.train(pd.DataFrame({"user": list("aab"), "item": list("xyx")}))
