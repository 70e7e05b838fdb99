import io
import warnings

import numpy as np
import pandas as pd
import plotly.io
import pytest
import torch
from conftest import ROOT, club_rows

import tcncf
from tcncf import UserError
from tcncf.charts import lists as charts
from tcncf.core import exports
from tcncf.core.errors import Note
from tcncf.data.dataset import Side, build
from tcncf.recommendation.removal import removal_effects
from tcncf.recommendation.search import Finder
from tcncf.recommendation.terms import on_scale_of_known

HOSTILE = "<img src=x> **bold** $x$ \\input{y} & 100%"
FILMS = {
    "1": "Matrix, The (1999)",
    "2": "Matrix Reloaded, The (2003)",
    "3": "Amélie (Le Fabuleux Destin) (2001)",
    "4": "Hamlet (1948)",
    "5": "Hamlet (1996)",
    "6": "Schindler's List (1993)",
}


@pytest.fixture
def run(clubs):
    return tcncf.train(clubs, epochs=3)


@pytest.fixture
def films():
    table = pd.DataFrame({"title": FILMS})
    return Finder(Side("item", table), counts=np.array([5, 9, 1, 2, 3, 4]))


def clubs_of(ids):
    return [int(id_[1:]) % 4 for id_ in ids]


def with_new_items():
    """Items i160 to i167 are in the item table alone."""
    numbers = range(168)
    items = pd.DataFrame({"shelf": [f"shelf {n % 4}" for n in numbers]}, [f"i{n}" for n in numbers])
    return build("table", club_rows().rename(columns={"timestamp": "seconds"}), items=items)


def test_a_list_leaves_out_all_that_the_user_has(run, clubs):
    recommender = tcncf.recommender(run)
    own = clubs.items.ids[run.split.everything.of(clubs.users.index_of("u1"))]
    listed = tcncf.recommend(run, "u1", k=1000)
    assert set(listed["id"]) == set(clubs.items.ids) - set(own)
    assert listed["score"].is_monotonic_decreasing
    assert set(recommender.for_user("u1", before_test=True).top(1000)["id"]) - set(listed["id"]) == {own[-1]}
    assert set(tcncf.recommend(run, "u1", k=1000, include_seen=True)["id"]) == set(clubs.items.ids)


@pytest.mark.parametrize(("model", "mute"), [("popularity", []), ("tcncf", ["mlp"])])
def test_one_order_holds_for_a_list_for_all_lists_and_for_a_lookup(clubs, model, mute):
    recommender = tcncf.recommender(tcncf.train(clubs, model, epochs=2))
    everyone = recommender.for_everyone(10, mute=mute).groupby("user")["id"].agg(list)
    for user in clubs.users.ids:
        ranking = recommender.for_user(user, mute=mute)
        top = ranking.top(10)
        assert top["id"].tolist() == everyone[user]
        assert [ranking.rank(item) for item in top.index] == top["rank"].tolist()
    assert top["score"].duplicated().any() == (model == "popularity")


def test_the_parts_add_up_to_the_score_and_muting_costs_just_one(run):
    recommender = tcncf.recommender(run)
    for ranking in (recommender.for_user("u1"), recommender.for_newcomer(["i1", "i5"])):
        top = ranking.top(5)
        parts = ranking.parts(top.index)
        assert list(parts) == ["popular", "gmf", "mlp", "aip"]
        assert parts.sum(axis=1).tolist() == pytest.approx(top["score"].tolist())
        cost = top["score"] - ranking.without(["aip"]).scores[top.index]
        assert cost.tolist() == pytest.approx(parts["aip"].tolist())
        assert parts["aip"].abs().min() > 0
    lists = [recommender.for_user(user, include_seen=True, mute="gmf,mlp,aip").best(20) for user in ("u1", "u2")]
    assert lists[0].tolist() == lists[1].tolist()


def test_popularity_has_no_personal_part_and_no_reasons(clubs):
    recommender = tcncf.recommender(tcncf.train(clubs, "popularity"))
    ranking = recommender.for_user("u1")
    top = ranking.top(5, because=True)
    assert ranking.parts(top.index)["popular"].tolist() == top["score"].tolist()
    assert top["because"].tolist() == [[]] * 5
    assert "everyone's list" in recommender.for_newcomer(["i1"]).notes[0]


@pytest.mark.parametrize("model", ["ease", "ials", "item-knn", "user-knn"])
def test_a_reason_is_the_pick_whose_removal_lowers_the_score_most(clubs, model):
    recommender = tcncf.recommender(tcncf.train(clubs, model))
    liked = ["i0", "i4", "i8", "i1", "i5"]
    ranking = recommender.for_newcomer(liked)
    best = ranking.best(5)
    less_one = {pick: recommender.for_newcomer([id_ for id_ in liked if id_ != pick]).scores[best] for pick in liked}
    falls = ranking.scores[best, None] - pd.DataFrame(less_one)
    for (_, fall), named in zip(falls.iterrows(), ranking.because(best), strict=True):
        assert fall[clubs.items.ids[named.index[0]]] == pytest.approx(fall.max(), rel=0.1)
        assert named.iloc[0] == pytest.approx(fall.max(), rel=0.2)


def test_a_networks_reasons_are_items_that_it_read_and_of_the_right_club(clubs):
    run = tcncf.train(clubs, "ncf", patience=0)
    recommender = tcncf.recommender(run)
    ranking = recommender.for_user("u1")
    effects = removal_effects(ranking.scorer, ranking.person, ranking.terms, ranking.best(10))
    assert effects[:-2].all()
    assert not effects[-2:].any()  # held out for validation and for the test
    top = tcncf.recommend(run, liked=["i0", "i4", "i1", "i5"], because=True)
    for club, because in zip(clubs_of(top["id"]), top["because"], strict=True):
        assert set(clubs_of(because)) == {club}


@pytest.mark.parametrize("model", ["tcncf", "tcncf-time", "aip", "mf", "ease", "ials", "own-channel", "own-model"])
def test_a_new_user_gets_their_club_and_changes_nothing(clubs, model, workspace, forget_plugins):
    if model.startswith("own-"):
        tcncf.load_plugin(ROOT / "examples" / f"{model.replace('-', '_')}.py")
    run = tcncf.train(clubs, model, patience=0)
    network = tcncf.recommender(run).model
    weights = [tensor.clone() for tensor in network.state_dict().values()]
    stored = {file: file.read_bytes() for file in workspace.rglob("*.*")}
    for club in (1, 2):
        liked = [f"i{club + 4 * n}" for n in range(6)]
        listed = tcncf.recommend(run, liked=liked, because=True)["id"]
        assert clubs_of(listed).count(club) >= 8
        assert not set(listed) & set(liked)
    assert clubs_of(tcncf.recommend(run, similar="Title of i3", k=5)["id"]).count(3) >= 4
    assert all(map(torch.equal, weights, network.state_dict().values(), strict=True))
    assert stored == {file: file.read_bytes() for file in workspace.rglob("*.*")}


@pytest.mark.parametrize("model", ["ncf", "ease"])
def test_a_fresh_history_moves_a_known_users_list(clubs, model):
    run = tcncf.train(clubs, model, patience=0)
    before = tcncf.recommend(run, "u1")
    own = clubs.items.ids[run.split.everything.of(clubs.users.index_of("u1"))]
    assert tcncf.recommend(run, "u1", fresh=own).equals(before)
    fresh = [f"i{2 + 4 * n}" for n in range(25)]
    after = tcncf.recommend(run, "u1", k=40, fresh=fresh)
    assert not set(after["id"]) & set(fresh)
    assert clubs_of(after["id"]).count(2) > clubs_of(tcncf.recommend(run, "u1", k=40, without=fresh)["id"]).count(2)


def test_a_new_users_attributes_are_read(clubs):
    run = tcncf.train(clubs, "aip", autoencoders=False)
    assert set(clubs_of(tcncf.recommend(run, liked=["i0"], attributes={"club": "club 3"})["id"])) == {3}
    with pytest.raises(UserError, match="not a known club"):
        tcncf.recommend(run, liked=["i0"], attributes={"club": "chess"})
    with pytest.warns(Note, match="reads no attributes"):
        tcncf.recommend(tcncf.train(clubs, "ease"), liked=["i0"], attributes={"club": "club 3"})


def test_new_items_are_listed_where_the_model_can_place_them():
    data = with_new_items()
    run = tcncf.train(data, "aip", autoencoders=True, patience=0)
    new = list(data.new_items.ids)
    assert not set(tcncf.recommend(run, "u1", k=1000)["id"]) & set(new)
    ranking = tcncf.recommender(run).for_user("u1", include_new=True)
    top = ranking.top(1000, because=True)
    assert set(new) <= set(top["id"])
    assert ranking.parts(top.index).sum(axis=1).tolist() == pytest.approx(top["score"].tolist())
    assert clubs_of(tcncf.recommend(run, "u1", k=2, among=new)["id"]) == [1, 1]

    blind = tcncf.train(data, "ease")
    with pytest.raises(UserError, match="cannot place new ones"):
        tcncf.recommend(blind, "u1", include_new=True)
    with pytest.warns(Note, match=r"New items are left out \(1\)"):
        assert tcncf.recommend(blind, liked=["i0"], among=["i160", "i4"])["id"].tolist() == ["i4"]


def test_a_new_item_takes_the_total_of_its_place_among_the_known():
    placed = on_scale_of_known(np.array([0.2, 0.5]), known=np.array([0.3, 0.1, 0.2]), known_totals=np.array([5, 9, 7]))
    assert placed.tolist() == pytest.approx([7, 9.2])


@pytest.mark.parametrize("split", ["future", "new-items"])
def test_the_evaluation_view_ranks_as_the_test_did(split):
    rows = club_rows().rename(columns={"timestamp": "seconds"})
    data = build("table", rows, items=with_new_items().items.table)
    run = tcncf.train(data, "aip", split=split, epochs=2, validation=False)
    recommender = tcncf.recommender(run)
    for user, tested in list(run.ranks.groupby("user"))[:10]:
        user_id = recommender.data.users.ids[user]
        ranking = recommender.for_user(user_id, before_test=True)
        held_out = recommender.held_out(user_id)
        for item, rank in zip(held_out, tested["full"], strict=True):
            assert ranking.rank(item) <= ranking.rank_in_a_test(item)
            assert np.count_nonzero(ranking.scores > ranking.scores[item]) < rank <= ranking.rank_in_a_test(item)
        in_use = recommender.for_user(user_id, include_new=split == "new-items")
        assert [in_use.rank(item) for item in held_out] == [None] * len(held_out)


def test_all_users_lists_lead_to_training_on_everything(clubs):
    run = tcncf.train(clubs, "ease")
    with pytest.warns(Note, match=rf"240 interactions.*train_on_everything\('{run.id}'\)"):
        assert len(tcncf.recommend(run.id, everyone=True, k=5)) == 600
    whole = tcncf.train_on_everything(run)
    with warnings.catch_warnings(action="error", category=Note):
        assert len(tcncf.recommend(whole, everyone=True, k=5)) == 600
    with pytest.raises(UserError, match="no test"):
        tcncf.recommender(whole).for_user("u1", before_test=True)


def test_unknown_names_are_skipped_with_a_note_or_refused(run):
    with pytest.raises(UserError, match="no user with the id 'nobody'"):
        tcncf.recommend(run, "nobody")
    with pytest.warns(Note, match="no item with the id 'nothing'"):
        assert tcncf.recommend(run, liked=["i0", "nothing"]).equals(tcncf.recommend(run, liked=["Title of i0"]))
    with pytest.raises(UserError, match="no item with the id 'nothing'"):
        tcncf.recommend(run, liked=["nothing"])
    with pytest.raises(UserError, match="no channel 'time'"):
        tcncf.recommend(run, "u1", mute=["time"])
    with pytest.raises(UserError, match="no option 'amongst'"):
        tcncf.recommend(run, "u1", amongst=["i1"])
    with pytest.raises(UserError, match="among= names no item"):
        tcncf.recommend(run, "u1", among=[])


@pytest.mark.parametrize(
    ("query", "ids"),
    [("The Matrix", "12"), ("matrix", "21"), ("RELOAD mat", "2"), ("amelie", "3"), ("schindlers", "6"), ("(", "")],
)
def test_search_takes_words_in_any_order_case_or_accent(films, query, ids):
    assert "".join(films.side.ids[films.search(query)]) == ids


def test_titles_will_do_for_ids(films):
    found = films.each("Matrix, The (1999), 6, amelie, Hamlet, reloaded, 1948")
    assert films.side.ids[found.indices].tolist() == ["1", "6", "3", "2"]
    several, guessed, unknown = found.notes
    assert "Hamlet (1948) (id 4) and Hamlet (1996) (id 5)" in several
    assert "taken to mean Matrix Reloaded" in guessed
    assert "no item with the id '1948'" in unknown
    assert films.side.ids[films.every(["hamlet", "reloaded"]).indices].tolist() == ["4", "5"]


def test_a_title_in_its_own_order_is_not_taken_for_another():
    finder = Finder(Side("item", pd.DataFrame({"title": {"a": "Man Bites Dog", "b": "Dog Bites Man"}})), np.ones(2))
    assert finder.exactly("dog bites man") == [1]


def test_the_command_line(command, clubs, tmp_path):
    run = tcncf.train(clubs, "ease")
    stock = tmp_path / "stock.txt"
    stock.write_text("i1\r\nTitle of i2\r\n\r\nsold out\r\ni3\r\n", "utf-16")
    printed = command("recommend", run.id, "--user", "u1", "--among", stock, "--include-seen", "--json")
    assert {item["id"] for item in printed["items"]} == {"i1", "i2", "i3"}
    assert "'sold out'" in printed["notes"][0]
    items = command("recommend", tcncf.export_run(run, tmp_path / "run.zip"), "--user", "u1", "--json")["items"]
    assert [item["because"] for item in items] == tcncf.recommend(run, "u1", because=True)["because"].tolist()
    assert "Title of" in command("recommend", run.id, "--similar", "i3", "--without", stock)
    assert f"train-on-everything {run.id}" in command("recommend", run.id, "--all", "--json")["notes"][0]
    assert "folder" in command("recommend", "no-such-run", "--all", "--csv", tmp_path, fails=True)
    assert "no file" in command("recommend", run.id, "--all", "--among", tmp_path / "absent.txt", fails=True)


def test_a_diverged_run_says_so(command, clubs):
    assert "diverged" in command("train", "synthetic", "--model", "ncf", "--rate", 10, "--epochs", 2, fails=True)
    assert "diverged" in command("recommend", tcncf.runs()[0].id, "--liked", "1", fails=True)
    run = tcncf.train(clubs, "mf", epochs=1)
    next(tcncf.recommender(run).model.parameters()).data.fill_(torch.nan)
    with pytest.raises(UserError, match="diverged"):
        tcncf.recommend(run, liked=["i1"])


def test_a_recommender_and_a_ranking_show_themselves(run):
    recommender = tcncf.recommender(run)
    assert f"run {run.id}" in repr(recommender)
    ranking = recommender.for_newcomer(["i1", HOSTILE])
    assert ranking.top(1)["title"].item() in repr(ranking)
    assert "&lt;img src=x&gt;" in ranking._repr_html_()


def test_text_stays_text_in_exports_and_charts():
    table = pd.DataFrame({"id": ["=SUM(1)", "-12", "@x"], "title": [HOSTILE, "+cmd", "é"], "score": [-1.5, 0, 1]})
    saved = pd.read_csv(io.BytesIO(exports.to_csv(table)), dtype=str, encoding="utf-8-sig")
    assert saved.to_numpy().tolist() == [["'=SUM(1)", HOSTILE, "-1.5"], ["-12", "'+cmd", "0"], ["'@x", "é", "1"]]
    assert rb"\$x\$ \textbackslash{}input\{y\} \& 100\% & -1.5000 \\" in exports.to_latex(table)
    chart = charts.channel_parts(pd.DataFrame({"popular": [0.0], "gmf": [1.0]}), [HOSTILE])
    assert "&lt;img src=x&gt;" in plotly.io.from_json(chart.to_json()).layout.yaxis.ticktext[0]
