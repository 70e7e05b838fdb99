import io

import numpy as np
import pandas as pd
import plotly.io
import pytest
import torch

import tcncf
from tcncf import UserError
from tcncf.charts import data as charts
from tcncf.core import exports

HOSTILE = "<img src=x> **bold** $x$ \\input{y} & 100%"


@pytest.fixture
def run(clubs):
    return tcncf.train(clubs, epochs=3)


def test_a_list_leaves_out_all_that_the_user_has(run, clubs):
    recommender = tcncf.recommender(run)
    own = clubs.items.ids[run.split.everything.of(clubs.users.index_of("u1"))]
    listed = tcncf.recommend(run, "u1", k=1000)
    assert set(listed["id"]) == set(clubs.items.ids) - set(own) and listed["score"].is_monotonic_decreasing
    assert set(recommender.for_user("u1", before_test=True).top(1000)["id"]) - set(listed["id"]) == {own[-1]}
    everyone = recommender.for_everyone(5)
    assert len(everyone) == 600 and everyone.query("user == 'u1'")["id"].tolist() == listed["id"][:5].tolist()


def test_the_parts_add_up_and_muting_takes_one_out(run):
    ranking = tcncf.recommender(run).for_user("u1")
    top, average = ranking.top(5), ranking.scores[np.isfinite(ranking.scores)].mean()
    assert ranking.parts(top.index).sum(axis=1).tolist() == pytest.approx((top["score"] - average).tolist(), abs=1e-4)
    alone = ranking.without(["mlp", "aip"]).top(3)
    assert alone["score"].tolist() == pytest.approx(ranking.terms["gmf"][alone.index].tolist())


@pytest.mark.parametrize("model", ["gmf", "ease"])
def test_the_nearest_items_are_of_the_same_club(clubs, model):
    nearest = tcncf.recommender(tcncf.train(clubs, model)).nearest(clubs.items.index_of("i0"), np.arange(1, 160), 5)
    assert {int(id_[1:]) % 4 for id_ in clubs.items.ids[nearest.index]} == {0}


@pytest.mark.parametrize("model", ["tcncf", "tcncf-time", "ncf", "aip", "mf", "ease", "ials"])
def test_a_new_user_gets_their_club_and_changes_nothing(clubs, model, workspace):
    run = tcncf.train(clubs, model, patience=0)
    network = tcncf.recommender(run).model
    weights = [tensor.clone() for tensor in network.state_dict().values()]
    stored = {file: file.read_bytes() for file in workspace.rglob("*.*")}
    for club in (1, 2):
        liked = [f"i{club + 4 * n}" for n in range(6)]
        listed = tcncf.recommend(run, liked=liked)["id"]
        assert sum(int(id_[1:]) % 4 == club for id_ in listed) >= 7 and not set(listed) & set(liked)
    assert all(map(torch.equal, weights, network.state_dict().values()))
    assert stored == {file: file.read_bytes() for file in workspace.rglob("*.*")}


def test_a_new_users_attributes_are_read(clubs):
    run = tcncf.train(clubs, "aip", autoencoders=False)
    assert {int(id_[1:]) % 4 for id_ in tcncf.recommend(run, liked=["i0"], attributes={"club": "club 3"})["id"]} == {3}
    with pytest.raises(UserError, match="not a known club"):
        tcncf.recommend(run, liked=["i0"], attributes={"club": "chess"})


def test_unknown_ids_are_named(run):
    with pytest.raises(UserError, match="no user with the id 'nobody'"):
        tcncf.recommend(run, "nobody")
    with pytest.raises(UserError, match="no item with the id 'nothing'"):
        tcncf.recommend(run, liked=["i0", "nothing"])


def test_text_stays_text_in_exports_and_charts():
    table = pd.DataFrame({"id": ["=SUM(1)", "-12", "@x"], "title": [HOSTILE, "+cmd", "é"], "score": [-1.5, 0, 1]})
    saved = pd.read_csv(io.BytesIO(exports.to_csv(table)), dtype=str, encoding="utf-8-sig")
    assert saved.to_numpy().tolist() == [["'=SUM(1)", HOSTILE, "-1.5"], ["-12", "'+cmd", "0"], ["'@x", "é", "1"]]
    assert rb"\$x\$ \textbackslash{}input\{y\} \& 100\% & -1.5000 \\" in exports.to_latex(table)
    chart = charts.channel_parts(pd.DataFrame({"gmf": [1.0]}), [HOSTILE])
    assert "&lt;img src=x&gt;" in plotly.io.from_json(chart.to_json()).layout.yaxis.ticktext[0]
