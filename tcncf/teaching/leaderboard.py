"""The same few models, trained and tested under several questions."""

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from tcncf.core.progress import Progress
from tcncf.data.dataset import Dataset
from tcncf.data.splits import split_of
from tcncf.models import hardware
from tcncf.training import defaults
from tcncf.training.fitting import Fit, summaries

# They need no epochs, so that each is ready in a second or two.
MODELS = ("popularity", "trending", "transitions", "ease", "ease-trend", "content-knn")


def scores(data: Dataset, questions: Sequence[str], progress: Progress) -> pd.DataFrame:
    """Full NDCG@10, with a row for each model and a column for each question."""
    table = pd.DataFrame(np.nan, index=MODELS, columns=questions)
    for done, (question, model) in enumerate(product(questions, MODELS)):
        progress(f"Testing {model}, once for all visitors", done / table.size)
        table.loc[model, question] = _test(data, model, question)
    return table


@cache  # any click interrupts the page, which then goes on from where it was
def _test(data: Dataset, model: str, question: str) -> float:
    # With no epoch to choose, a rehearsal would change nothing.
    settings = defaults.settings_for(data, model, split=question, validation=False)
    fit = Fit(settings, split_of(data, settings))
    has_an_opinion = question != "new-items" or fit.model.scores_new_items
    # Most of the wait is EASE's inversion, which gains from threads even on small data.
    with hardware.training_mode(defaults.most_threads()):
        if has_an_opinion:
            fit.prepare()
            list(fit.epochs())
        ranks, _ = fit.test()
    return summaries(ranks)["full"]["ndcg@10"]
