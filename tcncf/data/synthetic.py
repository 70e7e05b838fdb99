"""Generated data, in which the reasons for every choice are known and can be turned up or down."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from tcncf.data.dataset import Dataset, build
from tcncf.data.origin import Origin

CREDIT = "This data is generated, not real."
TITLE = "Generated item"
TASTES = 8
GROUPS = 8
_POOL = 1000
_BLOCK_SCORES = 4_000_000
_PERIODS = 5


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True)

    users: Annotated[int, Field(ge=10)] = 1000
    items: Annotated[int, Field(ge=10)] = 600
    history: Annotated[
        int, Field(ge=3, le=200, title="History length", description="Interactions per user; fewer is sparser.")
    ] = 20
    noise: Annotated[
        float, Field(ge=0, le=1, title="Noise", description="How much choices are left to chance; 1 is all chance.")
    ] = 0.3
    attribute_signal: Annotated[
        float,
        Field(
            ge=0, le=1, title="Attribute signal", description="How much a user's group and an item's kind decide taste."
        ),
    ] = 0.6
    drift: Annotated[float, Field(ge=0, le=1, title="Drift", description="How far a user's taste moves over time.")] = (
        0.0
    )
    seed: int = 0


def made(items: pd.DataFrame) -> bool:
    """Whether `generate` made this table of items."""
    return list(items) == ["title", "kind"] and bool((items["title"] == f"{TITLE} " + items.index).all())


def generate(recipe: Recipe) -> Dataset:
    """Users and items are points; a user picks the nearest unseen items, with noise, in a few periods."""
    random = np.random.default_rng(recipe.seed)

    def directions(count: int) -> np.ndarray:
        return random.standard_normal((count, TASTES), np.float32)

    def points(count: int) -> tuple[np.ndarray, np.ndarray]:
        group, signal = random.integers(GROUPS, size=count), recipe.attribute_signal
        return group, signal**0.5 * directions(GROUPS)[group] + (1 - signal) ** 0.5 * directions(count)

    (user_group, tastes), (item_kind, traits) = points(recipe.users), points(recipe.items)
    appeal = random.standard_normal(recipe.items, np.float32) / 2
    length, pool_size = min(recipe.history, recipe.items // 2), min(recipe.items, _POOL)
    chosen = np.empty((recipe.users, length), np.int32)
    # Small blocks, so that their pools cover a large catalogue.
    for users in np.array_split(np.arange(recipe.users), max(1, recipe.users * pool_size * 50 // _BLOCK_SCORES)):
        pool, taste = random.choice(recipe.items, pool_size, replace=False), tastes[users]
        taken = np.zeros((len(users), pool_size), bool)
        for period in np.array_split(np.arange(length), min(_PERIODS, length)):
            liking = taste @ traits[pool].T / TASTES**0.5 + appeal[pool]
            luck = random.standard_normal(liking.shape, np.float32)
            scores = np.where(taken, -np.inf, (1 - recipe.noise) * liking + recipe.noise * luck)
            best = random.permuted(np.argpartition(-scores, len(period))[:, : len(period)], axis=1)
            np.put_along_axis(taken, best, True, axis=1)
            chosen[users[:, None], period] = pool[best]
            taste = (1 - recipe.drift / 2) ** 0.5 * taste + (recipe.drift / 2) ** 0.5 * directions(len(users))

    letters = np.array(list("ABCDEFGH"))
    day = np.tile(np.arange(length), recipe.users)
    rows = {"user": np.repeat(np.arange(recipe.users), length), "item": chosen.ravel(), "seconds": 1.6e9 + 86_400 * day}
    titles = [f"{TITLE} {n}" for n in range(recipe.items)]
    items = pd.DataFrame({"title": titles, "kind": letters[item_kind]}).loc[np.unique(chosen)]
    name = "synthetic" if recipe == Recipe() else "synthetic-h{history}-n{noise:g}-a{attribute_signal:g}-d{drift:g}"
    groups = pd.DataFrame({"group": letters[user_group]})
    return build(name.format(**recipe.model_dump()), pd.DataFrame(rows), groups, items, origin=Origin(credit=CREDIT))
