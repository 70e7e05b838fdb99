import numpy as np
import pytest

from tcncf.core.progress import silent
from tcncf.data.synthetic import Recipe, generate
from tcncf.evaluation.statistics import BETTER, Sample, difference
from tcncf.models.scoring import Scorer
from tcncf.teaching import lessons


def gap(channel, **recipe):
    found = lessons.with_and_without(generate(Recipe(**recipe)), channel, silent)
    return difference(*(Sample(found[label][1][None]) for label in ("with", "without")))


def test_aip_wins_where_attributes_carry_the_signal_and_histories_are_short():
    short = gap("aip", history=4, attribute_signal=0.9)
    assert short.direction == BETTER and short.difference > 0.05
    assert gap("aip", history=40, attribute_signal=0).difference < short.difference / 2


def test_time_wins_where_taste_drifts():
    drifting = gap("time", history=40, drift=1)
    assert drifting.direction == BETTER and gap("time", history=40, drift=0).difference < drifting.difference / 2


def test_the_figures_are_the_real_networks(clubs):
    trained = lessons.train_watched(clubs, silent)
    logit = Scorer(trained.network, trained.split.train)(np.array([2]), None)[0, 5].item()
    assert sum(term for _, term in lessons.trace(trained, 2, 5).values()) == pytest.approx(logit, abs=1e-4)
    draws = lessons.draws(trained, 2, tilt=3)["rank"].to_numpy()
    assert draws[:74].sum() / draws.sum() == pytest.approx((1 - np.exp(-1.5)) / (1 - np.exp(-3)), abs=0.02)
    places = lessons.item_map(trained, np.arange(160))
    assert places.shape == (lessons.EPOCHS + 1, 160, 2) and places[-1].std() > 3 * places[0].std()
    is_first_club = clubs.items.table["shelf"].to_numpy() == "shelf 0"
    across = lessons.item_map(trained, np.arange(160), is_first_club)[..., 0]
    untrained, *_, learned = (abs(np.corrcoef(frame, is_first_club)[0, 1]) for frame in across)
    assert learned > 0.8 and untrained < 0.3


def test_neighbours_with_the_same_choices_are_the_most_similar():
    similarity, scores = lessons.neighbours(np.array([[1, 1, 0, 0], [1, 1, 1, 0], [0, 0, 0, 1]]), "user-knn")
    assert similarity[0, 1] > similarity[0, 2] == 0 and scores[0, 2] > scores[0, 3] == 0
