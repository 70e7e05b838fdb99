import numpy as np
import pandas as pd
import pytest
from conftest import club_rows
from streamlit.testing.v1 import AppTest

import tcncf
from tcncf.charts import splits as charts
from tcncf.data.dataset import build
from tcncf.plugin import Setting, chronological, divide, register
from tcncf.teaching.timeline import settings_of, small_shop


def clubs_with(**columns):
    return build("clubs", club_rows().rename(columns={"timestamp": "seconds"}).assign(**columns))


def test_the_sentences_count_what_the_future_cannot_reach():
    data, question = small_shop(), settings_of("future")
    assert tcncf.question_division(data, question) == (
        "The model trains on 22 interactions, and is tested on 5 interactions of 5 users."
    )
    assert tcncf.question_limits(data, question) == [
        "The test cannot reach 4 of 9 held-out interactions (44%): "
        "2 of users with no past, and 2 with items that nobody had.",
        "The test leaves out 2 of 7 users (29%): a user is tested who has both a past and something to predict.",
    ]


def test_the_next_item_names_short_histories_and_items_never_trained_on():
    short, unlearned = tcncf.question_limits(small_shop(), settings_of("last"))
    assert short == "The test leaves out 1 of 7 users (14%), who have fewer than 3 interactions."
    assert unlearned.startswith("In 1 of 6 test interactions (17%), nobody has the item in training")


def test_missing_times_are_told():
    undated = clubs_with(seconds=lambda rows: rows["seconds"].mask(rows.index < 168))
    told = "There is no time for 168 of 1,680 interactions (10%); those count as the oldest, and are never held out."
    assert told in tcncf.question_limits(undated, {"split": "last"})
    timeless = build("clubs", club_rows()[["user", "item"]])
    assert "drawn at random" in tcncf.question_limits(timeless, {"split": "last"})[-1]


def test_without_a_test_there_is_nothing_to_reach():
    assert "all 31 interactions" in tcncf.question_division(small_shop(), {"split": "none"})
    assert tcncf.question_limits(small_shop(), {"split": "none"}) == []


def test_the_table_is_the_split_that_runs_use(clubs):
    rows, split = tcncf.question_table(clubs, {"split": "last"}), tcncf.split_of(clubs)
    latest = rows.groupby("user").tail(1)
    assert (latest["role"] == "test").all() and latest["item"].tolist() == clubs.items.ids[split.test.item].tolist()


@pytest.mark.parametrize("split", ["last", "future", "new-items", "none"])
@pytest.mark.parametrize("start", [0, 1.6e9])
def test_every_question_is_drawn_whole(split, start):
    days = np.random.default_rng(0).integers(1, 300, 1680).astype(float)
    days[::50] = np.nan
    rows = tcncf.question_table(clubs_with(seconds=start + 1000 * days), {"split": split})
    assert charts.is_cut_by_time(rows) == (split == "future")
    if split == "future":
        assert sum(bars.y.sum() for bars in charts.over_time(rows).data) == rows["time"].notna().sum()
    assert sum(len(marks.x) for marks in charts.latest_of_some_users(rows).data) == charts.SHOWN_USERS * 14
    steps = rows[rows["user"] == "u0"].assign(title="<b>")
    marks = charts.timeline(steps).data
    assert sum(pd.notna(trace.y).sum() for trace in marks) == 14 and marks[0].text[0] == "&lt;b&gt;"


def view_of(data, **address):
    def page(data):
        from tcncf.ui import split_view, widgets

        with widgets.errors_shown():
            split_view.split_view(data)

    app = AppTest.from_function(page, args=[data], default_timeout=60)
    app.query_params.update(address)
    assert not app.run().exception
    return app, " ".join(text.value for text in [*app.markdown, *app.error]).replace("\\", "")


def test_a_plug_ins_question_is_offered_with_its_settings(clubs):
    @register("split", "nth", "What about every nth row?", [Setting("every", 10, "Which rows.")], label="Every nth")
    def nth(source, settings):
        is_asked = np.arange(len(source)) % settings.every == 0
        return divide(source, chronological(source, 0), ~is_asked, is_asked)

    app, text = view_of(clubs, question="Every nth", question_every="4")
    assert "What about every nth row?" in text and "trains on 1,260 interactions" in text
    assert app.session_state["asked_question"] == {"split": "nth", "every": 4}


def test_the_view_follows_what_the_data_can_be_asked():
    app, text = view_of(clubs_with(test=lambda rows: rows.index % 7 == 0))
    assert app.session_state["asked_question"] == {"split": "given"} and "your own test file" in text
    timeless = build("clubs", club_rows()[["user", "item"]])
    assert "drawn at random" in view_of(timeless)[1]
    assert "has no times, so it cannot be cut by date" in view_of(timeless, question="The future")[1]
    assert "nothing is left to test it on" in view_of(timeless, question="No test")[1]
