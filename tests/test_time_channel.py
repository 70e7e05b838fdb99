import numpy as np
import pandas as pd
import pytest
import torch
from conftest import fitted

import tcncf
from tcncf.data.history import History
from tcncf.models.batch import Users


def walks():
    """Each user takes eight items in a row, so the last is always the one after the one before."""
    starts = np.random.default_rng(0).integers(0, 150, 500)
    rows = [(user, (start + step) % 150, step) for user, start in enumerate(starts) for step in range(8)]
    return pd.DataFrame(rows, columns=["user", "item", "time"])


def first_place(rows, model="tcncf-time"):
    fit = fitted(tcncf.load(rows), model, epochs=8, patience=0)
    return (fit.test()[0]["full"] == 1).mean()


def test_it_learns_an_order_that_the_other_channels_cannot():
    assert first_place(walks()) > 0.9 > first_place(walks(), "ncf") + 0.3


def test_it_reads_nothing_at_or_after_the_moment_it_scores(clubs):
    fit = fitted(clubs, "tcncf-time", epochs=1)
    channel, history = fit.trainer.model.channels["time"], fit.split.everything

    def vector(items, row):
        changed = History(history.user, items, history.n_users, history.n_items)
        return channel.recent_taste(Users(history.user[[row]], changed, fit.model.device, np.array([row])))

    for row in range(history.starts[5], history.starts[6]):
        is_own_past = (history.user == 5) & (np.arange(len(history)) < row)
        others = (history.item + 1) % history.n_items
        assert torch.equal(vector(history.item, row), vector(np.where(is_own_past, history.item, others), row))
        assert is_own_past.any() != torch.equal(vector(history.item, row), vector(others, row))


def test_the_test_sees_the_validation_item_and_validation_sees_neither(clubs):
    split = fitted(clubs, "popularity").split
    *train, validation, _ = split.everything.of(0)
    assert split.validation.history.of(0).tolist() == train
    assert split.test.history.of(0).tolist() == [*train, validation]


def test_row_order_and_id_order_give_it_nothing_when_timestamps_tie():
    in_order = walks().assign(time=0)  # both the rows and the ids now follow the walk
    relabelled = in_order.assign(item=np.random.default_rng(1).permutation(150)[in_order["item"]])
    tied = first_place(in_order)
    assert tied == first_place(in_order.sample(frac=1, random_state=0))
    assert tied == pytest.approx(first_place(relabelled), abs=0.1)


def test_without_timestamps_it_is_refused():
    with pytest.raises(tcncf.UserError, match="needs timestamps"):
        tcncf.train(walks().drop(columns="time"), "tcncf-time")
