"""The contract that every model keeps, checked on small generated data."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch

from tcncf.core.errors import UserError
from tcncf.data.dataset import Dataset, build
from tcncf.data.splits import split_of
from tcncf.evaluation.ranks import finite
from tcncf.models import hardware
from tcncf.models.building import build_model
from tcncf.models.scoring import Scorer
from tcncf.training.defaults import settings_for
from tcncf.training.fitting import Fit, summaries

# Among 100 negatives, chance gives an HR@10 of 10 in 101, and knowing the clubs about 0.55.
CHANCE = 10 / 101
LEARNED = 0.3
# 3.3 standard errors, for 600 users.
LUCK = 0.04
FIRST_SECOND = 1_600_000_000
HOUR = 3600

Train = Callable[..., Fit]


def check_model(model: str, personal: bool = True, **settings: Any) -> list[str]:
    """Returns the promises that were checked, or raises with the first that is broken.

    `personal=False` is for a model that gives everyone the same list.
    """

    def train(data: Dataset, **more: Any) -> Fit:
        return fitted(data, model, **{**settings, **more})

    checks = [_scores_at_chance, _ignores_the_test_items, _follows_its_seed, _scores_alike, _takes_awkward_data]
    if personal:
        checks.insert(0, _finds_a_pattern)
    for check in checks:
        if not check(train):
            raise UserError(f"{model} breaks this promise: {check.__doc__}")
    return [str(check.__doc__) for check in checks]


def fitted(data: Dataset, model: str, **chosen: Any) -> Fit:
    """A whole run in memory, on one thread."""
    settings = settings_for(data, model, **chosen)
    with hardware.training_mode(1):
        fit = Fit(settings, split_of(data, settings))
        fit.prepare()
        for _ in fit.epochs():
            pass
    return fit


def club_rows(users: int = 120, items: int = 160, length: int = 14, clubs: int = 4, seed: int = 0) -> pd.DataFrame:
    """Everyone chooses only from their own club's items, in no particular order. One club has no structure."""
    random = np.random.default_rng(seed)
    rows = []
    for user in range(users):
        chosen = random.choice(np.arange(user % clubs, items, clubs), length, replace=False)
        rows += [(f"u{user}", f"i{item}", FIRST_SECOND + HOUR * step) for step, item in enumerate(chosen)]
    return pd.DataFrame(rows, columns=["user", "item", "seconds"])


def club_data(rows: pd.DataFrame, clubs: int = 4) -> Dataset:
    """With attributes that name each user's and each item's club."""
    users, items = (pd.DataFrame(index=rows[kind].unique()) for kind in ("user", "item"))
    users["club"] = [f"club {int(id_[1:]) % clubs}" for id_ in users.index]
    items["title"] = "Title of " + items.index
    items["shelf"] = [f"shelf {int(id_[1:]) % clubs}" for id_ in items.index]
    return build("table", rows, users, items)


def _finds_a_pattern(train: Train) -> bool:
    """It finds a pattern that was planted in the data."""
    return _hit_rate(train(club_data(club_rows()))) > LEARNED


def _scores_at_chance(train: Train) -> bool:
    """It scores at chance where there is no pattern."""
    noise = club_data(club_rows(users=600, items=200, length=8, clubs=1))
    return abs(_hit_rate(train(noise, epochs=2)) - CHANCE) < LUCK


def _ignores_the_test_items(train: Train) -> bool:
    """Other test items change none of its weights."""
    rows = club_rows()
    changed = rows.copy()
    every_item = set(rows["item"])
    for _, own in rows.groupby("user"):
        changed.loc[own.index[-1], "item"] = min(every_item - set(own["item"]))
    return _same_weights(train(club_data(rows), epochs=2), train(club_data(changed), epochs=2))


def _follows_its_seed(train: Train) -> bool:
    """The same seed gives the same weights, and another seed gives others."""
    data = club_data(club_rows())
    first, again, other = (train(data, epochs=1, seed=seed) for seed in (1, 1, 2))
    return _same_weights(first, again) and _same_weights(first, other) == ("seed" not in first.settings)


def _scores_alike(train: Train) -> bool:
    """Built anew from its weights, it gives a pair the same score among a few items as among all."""
    fit = train(club_data(club_rows()), epochs=1)
    test = fit.split.test
    assert test is not None
    rebuilt = build_model(fit.split.data, fit.settings)
    rebuilt.load_state_dict(fit.model.state_dict())
    among_all = Scorer(rebuilt, test.history)(test.users).gather(1, torch.from_numpy(test.candidates).long())
    return torch.allclose(Scorer(fit.model, test.history)(test.users, test.candidates), among_all, atol=1e-4)


def _takes_awkward_data(train: Train) -> bool:
    """It copes with a user who has every item, a user with one, and an item that is only in the test."""
    histories = {"everything": "abcdef", "once": "a", "x": "abc", "y": "bcd"}
    rows = [(user, item, step) for user, items in histories.items() for step, item in enumerate(items)]
    shelves = pd.DataFrame({"shelf": list("xxxyyy")}, index=list("abcdef"))
    fit = train(build("awkward", pd.DataFrame(rows, columns=["user", "item", "seconds"]), items=shelves), epochs=2)
    scores = finite(Scorer(fit.model, fit.split.everything)(np.arange(len(histories))))
    return scores.shape == (4, 6) and summaries(fit.test()[0])["full"]["users"] == 3


def _hit_rate(fit: Fit) -> float:
    return summaries(fit.test()[0])["sampled"]["hr@10"]


def _same_weights(first: Fit, second: Fit) -> bool:
    return all(map(torch.equal, first.best.values(), second.best.values(), strict=True))
