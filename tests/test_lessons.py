"""Each lesson's exercise, worked as a student would: the figure must show what the lesson's answer says."""

import numpy as np
import pytest
from conftest import ROOT

import tcncf
from tcncf.api import teaching
from tcncf.core.progress import silent
from tcncf.models.scoring import Scorer
from tcncf.ui.lessons.embeddings import FIRST_GENRES
from tcncf.ui.lessons.experiment import FIRST_RECIPE
from tcncf.ui.lessons.shared import FIRST_USER


@pytest.fixture(scope="module")
def watched():
    return teaching.watched.train(tcncf.load("sample"), silent)


@pytest.fixture(scope="module")
def user(watched):
    return watched.split.data.users.index_of(FIRST_USER)


def answer(lesson):
    _, _, _, text = (ROOT / "assets" / "lessons" / f"{lesson}.md").read_text("utf-8").split("\n---\n")
    return text


def test_1_the_cosine_is_the_one_worked_by_hand_and_a_dislike_stops_counting():
    lesson = teaching.neighbours
    similarity, implicit = lesson.by_users(lesson.choices(lesson.STARS, is_explicit=False))
    _, explicit = lesson.by_users(lesson.choices(lesson.STARS, is_explicit=True))
    assert similarity[0] == pytest.approx([0, 2 / 3, 1 / 3, 1 / 3, 1 / 3])
    assert f"{similarity[0, 2]:.2f}" in answer("neighbours")
    up, cars, jaws = (lesson.FILMS.index(film) for film in ("Up", "Cars", "Jaws"))
    assert implicit[0, [up, cars, jaws]] == pytest.approx([2 / 3, 1, 1])
    assert explicit[0, up] == explicit[0, cars] == 0 and explicit[0, jaws] > implicit[0, jaws]


def test_1_item_neighbours_follow_the_same_formula_and_bear_an_empty_table():
    similarity, scores = teaching.neighbours.by_items(np.array([[1.0, 1, 0], [1, 0, 0], [0, 0, 0]]))
    assert similarity[0] == pytest.approx([0, 2**-0.5, 0]) and scores[1] == pytest.approx([0, 2**-0.5, 0])
    assert not teaching.neighbours.by_users(np.zeros((3, 3)))[1].any()


def test_2_a_plane_gets_the_order_right_only_with_negative_similarities():
    lesson = teaching.dot_product
    on_a_plane = {degrees: lesson.similarities_to_fourth(lesson.on_a_plane(degrees)) for degrees in range(-180, 181, 5)}
    right = [degrees for degrees, found in on_a_plane.items() if lesson.is_in_true_order(found)]
    assert right == list(range(-145, -120, 5)) and "between −145° and −125°" in answer("dot_product")
    assert all(on_a_plane[degrees].max() < 0 for degrees in right)
    in_space = lesson.similarities_to_fourth(lesson.in_space())
    assert lesson.is_in_true_order(in_space) and in_space.min() > 0


def test_3_only_the_users_numbers_stay_and_the_channels_sometimes_disagree(watched, user):
    films = watched.split.train.most_popular[:300]
    traces = [teaching.forward_pass.trace(watched, user, film) for film in films]
    for channel, first in traces[0].items():
        second = traces[1][channel]
        assert [name for name in first.layers if np.array_equal(first.layers[name], second.layers[name])] == ["user"]
    terms = np.array([[one.term for one in trace.values()] for trace in traces])
    logits = Scorer(watched.network, watched.split.train)(np.array([user]), films)[0].numpy()
    assert terms.sum(1) == pytest.approx(logits, abs=1e-4)
    disagree = (terms.min(1) < 0) & (terms.max(1) > 0)
    assert not disagree[:10].any() and 0.02 < disagree.mean() < 0.5


def test_4_hidden_films_stand_above_those_never_chosen(watched, user):
    _, films = teaching.autoencoder.reconstruct(watched, user, 0.5)
    means = films.groupby("state")["value"].mean()
    assert means["hidden"] > 2 * means["never chosen"] and means["hidden"] > 0.8 * means["given"]


def test_5_the_tilt_moves_from_uniform_to_popular_by_the_formula_shown(watched, user):
    def shares(tilt):
        counts = teaching.sampling.draws(watched, user, tilt)
        return counts.groupby(np.arange(len(counts)) * 20 // len(counts)).sum() / counts.sum()

    def most_like(tilt):
        found = shares(tilt)
        return found[["uniform", "popularity"]].sub(found["rank"], axis=0).abs().sum().idxmin()

    assert (most_like(0), most_like(-3)) == ("uniform", "popularity")
    assert shares(3)["rank"][:10].sum() == pytest.approx((1 - np.exp(-1.5)) / (1 - np.exp(-3)), abs=0.02)


def test_5_neither_end_of_the_recorded_tilts_does_best():
    means = teaching.recorded_tilts().table.groupby("tilt")["ndcg"].mean()
    assert means.index.min() < means.idxmax() < means.index.max()


def test_6_the_top_ranks_cost_most_and_sampling_reorders_the_models():
    values = teaching.ranking_metrics.by_rank(10)
    for step in (values.loc[1] - values.loc[2], values.loc[9] - values.loc[10]):
        assert step["HR@10"] == 0 and f"{step['NDCG@10']:.3f}" in answer("ranking_metrics")
    means = teaching.recorded_protocols(10).table
    assert not means["sampled"].rank().equals(means["full"].rank())
    assert (means["full"] < 0.7 * means["sampled"]).all()


def test_7_colours_gather_by_epoch_four_and_eras_explain_the_map_best(watched):
    lesson = teaching.embeddings
    films = lesson.shown_films(watched)
    genres, eras = lesson.genres_of(watched, films, FIRST_GENRES), lesson.eras_of(watched, films)

    def above_chance(places, groups):
        alike, by_chance = lesson.likeness_of_neighbours(places, groups)
        return alike - by_chance

    by_genre = lesson.flat_map(watched, films, genres)
    assert abs(above_chance(by_genre[0], genres)) < 0.08 and above_chance(by_genre[4], genres) > 0.15
    spread_out = lesson.flat_map(watched, films)[-1]
    assert above_chance(spread_out, eras) > above_chance(spread_out, genres) + 0.1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wanted", [[], ["Horror"], teaching.embeddings.GENRES])
def test_7_any_choice_of_genres_has_a_map(watched, wanted):
    lesson = teaching.embeddings
    films = lesson.shown_films(watched)
    places = lesson.flat_map(watched, films, lesson.genres_of(watched, films, wanted))
    assert places.shape == (9, 600, 2) and np.isfinite(places).all()


def gap(channel, **changes):
    data = tcncf.generate(FIRST_RECIPE.model_copy(update=changes))
    return teaching.experiment.gap(teaching.experiment.with_and_without(data, channel, silent))


def test_8_aips_lead_closes_without_the_signal_and_with_a_long_history():
    first = gap("aip")
    assert first.direction == "better" and first.difference > 0.06
    assert abs(gap("aip", attribute_signal=0).difference) < 0.03
    assert abs(gap("aip", history=20).difference) < 0.03


def test_8_time_needs_drift_and_a_history():
    drifting = gap("time", history=20, drift=1)
    assert drifting.direction == "better" and drifting.difference > 0.05
    assert gap("time", history=20).difference < 0.03 and gap("time", drift=1).difference < 0.03


def test_9_each_question_hides_what_the_lesson_says():
    lesson = teaching.timeline
    last, future, new = (
        tcncf.question_table(lesson.small_shop(), lesson.settings_of(name)) for name in lesson.QUESTIONS
    )
    tested = last[last["role"] == "test"]
    assert tested.index.isin(last.groupby("user").tail(1).index).all()
    assert last.loc[last["role"] == "train", "time"].max() > tested["time"].min()
    assert (future["role"] == "train").equals(future["time"] <= lesson.CUT_DAY)
    assert future.loc[future["role"] == "out of reach", "item"].tolist() == ["I", "M", "C", "D"]
    assert not set(new.loc[new["role"] == "test", "item"]) & set(new.loc[new["role"] == "train", "item"])


def test_9_no_model_leads_under_every_question():
    scores = teaching.leaderboard.scores(tcncf.load("shop"), teaching.timeline.QUESTIONS, silent)
    assert scores.idxmax().nunique() > 1
    assert scores.loc["popularity", "future"] == pytest.approx(0.0319, abs=5e-5)
    of_histories = scores["new-items"].drop("content-knn")
    assert of_histories.nunique() == 1 and scores.loc["content-knn", "new-items"] > 5 * of_histories.max()
