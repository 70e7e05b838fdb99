"""What each of the real samplers draws for one user."""

import numpy as np
import pandas as pd

from tcncf.data.history import History
from tcncf.models.scoring import Scorer
from tcncf.teaching.watched import Watched
from tcncf.training.samplers.popularity import ALPHA
from tcncf.training.samplers.rank import RankSampler
from tcncf.training.sampling import Sampler

DRAWS = 20_000


def draws(watched: Watched, user: int, tilt: float) -> pd.DataFrame:
    """How often each sampler draws each of the user's unseen items, from the lowest-scored to the highest."""
    train = watched.split.train
    seen = train.of(user)
    own = History(np.zeros_like(seen), seen, 1, train.n_items)
    scores = Scorer(watched.network, train).terms(np.array([user]))["gmf"]
    samplers = {
        "uniform": Sampler(own),
        "popularity": Sampler(own, train.item_counts**ALPHA.default),
        "rank": RankSampler(own, tilt, lambda users, items: scores),
    }
    random = np.random.default_rng(0)
    counts = {}
    for name, sampler in samplers.items():
        drawn = sampler.draw(DRAWS // len(seen) + 1, random)  # that many for each seen item
        counts[name] = np.bincount(drawn.ravel(), minlength=train.n_items)
    rising = scores[0].argsort().numpy()
    return pd.DataFrame(counts).iloc[rising].drop(seen)
