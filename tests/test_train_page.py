"""The Train page: its form without a browser, and what only a browser shows."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from browser import choose, press, serving, settled, wait_for
from conftest import HOSTILE, ROOT, club_rows, with_attributes
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

import tcncf
from tcncf.ui.widgets import plain


def opened(**link):
    page = AppTest.from_file(ROOT / "pages" / "train.py", default_timeout=60)
    page.query_params.update(link)
    page.run()
    assert not page.exception
    return page


def named(widgets, label):
    return next((widget for widget in widgets if widget.label == label), None)


def start(page):
    named(page.button, "Start training").click().run()
    assert not page.exception


def said(messages):
    return " ".join(message.value for message in messages).replace("\\", "").replace("\u2060", "")


def test_a_link_is_applied_in_any_valid_spelling_and_the_rest_is_named():
    page = opened(data="synthetic", model="NCF", factors="12", channels="gmf aip", negatives="50", tilt="2", run="gone")
    warnings = said(page.warning)
    assert all(asked in warnings for asked in ("negatives=50", "at most 32", "tilt=2", "run=gone"))
    assert len(page.warning) == 3
    start(page)
    settings = tcncf.runs()[0].record.settings
    assert (settings.model, settings.factors, settings.channels, settings.negatives) == ("ncf", 12, ("gmf", "aip"), 4)


def test_a_value_out_of_range_is_refused_by_name_until_it_is_mended():
    page = opened(data="synthetic")
    named(page.number_input, "Negatives").set_value(50)
    start(page)
    assert "at most 32, not 50" in said(page.error) and not tcncf.runs()
    named(page.number_input, "Negatives").set_value(8)
    start(page)
    assert tcncf.runs()[0].record.settings.negatives == 8


def test_a_default_follows_the_model_and_a_choice_does_not():
    page = opened(data="synthetic")
    assert named(page.selectbox, "Sampler").value == "rank"
    named(page.number_input, "Negatives").increment().run()
    named(page.selectbox, "Model").select("ncf").run()
    assert (named(page.selectbox, "Sampler").value, named(page.number_input, "Negatives").value) == ("uniform", 5)


def test_nothing_starts_on_other_data_when_the_chosen_data_is_gone(clubs):
    tcncf.save_data(clubs)
    page = opened(data=clubs.name)
    tcncf.delete_data(clubs.name)
    start(page)
    assert "no data named" in said(page.error) and not tcncf.runs()
    assert "no data named “nowhere”" in said(opened(data="nowhere").error)


@pytest.mark.parametrize(
    ("settings", "metrics"),
    [
        ({"split": "last"}, 6),
        ({"split": "future", "cut": "0.8"}, 6),
        ({"split": "new-items"}, 6),
        ({"split": "none"}, 0),
        ({"validation": False}, 6),
        ({"model": "ease"}, 6),
    ],
)
@pytest.mark.filterwarnings("ignore::tcncf.core.errors.Note")
def test_a_run_of_any_question_opens_with_its_own_settings_in_the_form(clubs, settings, metrics):
    run = tcncf.train(clubs, **{"model": "ncf", "epochs": 2} | settings)
    page = opened(run=run.id)
    assert not page.error and len(page.metric) == metrics
    assert ("Recall@10" in [metric.label for metric in page.metric]) == (
        run.record.settings.split in ("future", "new-items")
    )
    assert len(page.info) == len(run.record.notes)
    assert (named(page.button, "Train on everything") is None) == (run.record.settings.split == "none")
    start(page)
    assert tcncf.runs()[0].record.settings == run.record.settings and len(tcncf.runs()) == 2


def test_a_diverged_run_offers_no_resume(clubs):
    with pytest.raises(tcncf.UserError):
        tcncf.train(clubs, "ncf", rate=1e6, decay=1)
    page = opened()
    assert "the default for adam" in said(page.error) and named(page.button, "Resume") is None


def test_a_run_whose_plug_in_is_missing_can_be_read_but_not_trained(clubs):
    run = tcncf.train(clubs, "ncf", epochs=2)
    record = run.record
    record.settings = type(record.settings)({**record.settings, "model": "elsewhere", "channels": ["gmf", "lost"]})
    record.name = HOSTILE
    run.save(record)
    other = tcncf.train(clubs, "ncf", epochs=1)
    page = opened(run=run.id, overlay=other.id)
    assert "--plugin" in said(page.warning) and len(page.metric) == 6
    assert named(page.button, "Continue") is None
    assert plain(HOSTILE) in page.info[0].value


def test_a_class_follows_the_teachers_link_and_asks_what_if(visit, tmp_path):
    rows = club_rows()
    teachers = tcncf.train(with_attributes(rows), "ncf-aip", epochs=3, patience=0)
    with serving(tmp_path, "--allow-host", "classroom.test") as server:
        page = visit(f"{server.url}/train?run={teachers.id}")
        page.set_viewport_size({"width": 1280, "height": 800})
        for part in (page.locator(".net"), page.locator(".st-key-curve_ndcg"), page.locator(".st-key-start")):
            expect(part).to_be_in_viewport(ratio=1)
        expect(page.locator(".net .share")).to_have_count(3)

        held_out = page.locator(".row.held-out .rank")
        user = page.get_by_role("combobox", name="User").input_value().removeprefix("User ")
        place = [followed.id for followed in teachers.replay.users].index(user)
        ranks = {epoch: str(frame.lists[place].best_rank) for epoch, frame in teachers.replay.frames.items()}
        expect(held_out).to_have_text(ranks[teachers.record.best_epoch])
        page.get_by_role("slider").press("Home")
        expect(held_out).to_have_text(ranks[0])
        page.reload()
        expect(held_out).to_have_text(ranks[0])

        page.get_by_role("button", name="AIP").click()
        expect(page.locator(".net .lane")).to_have_count(2)
        page.get_by_role("button", name="1 epoch").dblclick()
        expect(page.get_by_text("After epoch 1 of 3.")).to_be_visible()
        assert len(tcncf.runs()) == 2
        choose(page, "Overlay", "ncf-aip, 16 factors")
        page.keyboard.press("Escape")
        expect(page.locator(".st-key-curve_ndcg path[stroke='#D55E00']")).to_have_count(1)
        press(page, "Continue")
        expect(page.get_by_text("paired over users")).to_be_visible()

        press(page, "What if?")
        page.get_by_role("menuitem", name="With the popularity sampler").click()
        expect(page.get_by_text(re.compile("sampler popularity .* sampler uniform: .*paired over"))).to_be_visible()

        watched = tcncf.open_run(parse_qs(urlsplit(page.url).query)["run"][0])
        watched.rename("Renamed")
        press(page, "GMF")
        expect(page.get_by_text(re.compile("^Renamed .*paired over"))).to_be_visible()
        watched.delete()
        press(page, "Continue")
        expect(page.get_by_text("was deleted")).to_be_visible()
        assert [run.status for run in tcncf.runs()] == ["finished"] * 2

        page.set_viewport_size({"width": 390, "height": 800})
        page.goto(f"{server.url}/train?run={teachers.id}")
        settled(page)
        expect(page.locator(".st-key-status")).to_be_in_viewport()
        wait_for(lambda: not watched.folder.exists())
