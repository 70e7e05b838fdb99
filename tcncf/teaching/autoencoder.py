"""What the users' autoencoder makes of a history with some of it hidden."""

import numpy as np
import pandas as pd

from tcncf.data.history import History
from tcncf.models.autoencoder import Autoencoder
from tcncf.teaching.watched import Watched

SHOWN_FILMS = 400


def reconstruct(watched: Watched, user: int, hidden_share: float) -> tuple[np.ndarray, pd.DataFrame]:
    """The code, and a row for each popular film: its title, its reconstructed value, and whether it was given."""
    train = watched.split.train
    own = np.random.default_rng(0).permutation(train.of(user))
    given = own[int(hidden_share * len(own)) :]
    vector = History(np.zeros_like(given), given, 1, train.n_items).matrix

    autoencoder = watched.network.get_submodule("channels.aip.user_side.autoencoder")
    assert isinstance(autoencoder, Autoencoder)
    code, rebuilt = autoencoder.encode_and_decode(vector)

    films = train.most_popular[:SHOWN_FILMS]
    state = np.select([np.isin(films, given), np.isin(films, own)], ["given", "hidden"], "never chosen")
    titles = watched.split.data.items.titles[films]
    return code, pd.DataFrame({"title": titles, "state": state, "value": rebuilt[films]})
