"""The Learn page, Overview, and the Data page's questions, in Chromium."""

import re

from browser import press, serving, settled
from playwright.sync_api import expect

import tcncf

FIRST_LESSONS = [
    "Neighbours",
    "Dot product",
    "Three channels",
    "Autoencoder",
    "Negatives",
    "HR and NDCG",
    "Embeddings",
    "When it helps",
]
STYLE = "cell => [getComputedStyle(cell).color, parseFloat(getComputedStyle(cell).fontSize)]"


def pick(page, name):
    page.get_by_role("radio", name=name, exact=True).click()
    settled(page)


def test_every_lesson_opens_and_keeps_what_was_set(visit, tmp_path):
    with serving(tmp_path) as server:
        page = visit(f"{server.url}/learn")
        page.set_viewport_size({"width": 1024, "height": 768})
        page.set_default_timeout(150_000)  # the third lesson trains a network
        for number, lesson in enumerate(FIRST_LESSONS, start=1):
            pick(page, lesson)
            expect(page.locator("h3").first).to_contain_text(f"{number}. ")
            expect(page.locator(".js-plotly-plot, .digits").first).to_be_visible()
            assert page.get_by_test_id("stException").count() == 0
        expect(page.get_by_text("AIP helps")).to_be_visible()

        page.get_by_role("radio", name="Which question").click()
        page.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
        expect(page.get_by_role("button", name="Start again")).to_be_visible()

        pick(page, "Dot product")
        page.get_by_text("Add a dimension", exact=True).click()
        expect(page.get_by_role("slider", name="Direction of user 4")).to_be_disabled()

        pick(page, "Embeddings")
        page.get_by_role("slider", name="Epoch").press("ArrowLeft")
        expect(page.get_by_text("At epoch 7")).to_be_visible()
        page.reload()
        expect(page.get_by_text("At epoch 7")).to_be_visible()

        pick(page, "Three channels")
        cell = page.locator(".digits .cells div").first
        colour, size = cell.evaluate(STYLE)
        assert colour == "rgb(27, 34, 48)" and size >= 16
        page.get_by_test_id("stMainMenuButton").click()
        page.get_by_role("menuitemradio", name="Dark").click()
        expect(cell).to_have_css("color", "rgb(230, 234, 240)")


def test_a_question_is_drawn_kept_in_the_address_and_carried_to_train(visit, tmp_path):
    with serving(tmp_path) as server:
        page = visit(f"{server.url}/data?data=shop")
        expect(page.get_by_text("147 of 4,339 users")).to_be_visible()
        expect(page.get_by_text("the same second")).to_be_visible()
        pick(page, "The future")
        expect(page.get_by_text("20,534 interactions of 1,092 users")).to_be_visible()
        for cut, shown in (("soon", "should be a date such as"), ("2011-06-01", "The past ends on 31 May 2011")):
            page.get_by_role("textbox", name="Cut").fill(cut)
            page.keyboard.press("Enter")
            expect(page.get_by_text(shown)).to_be_visible()
        page.reload()
        expect(page.get_by_text("The past ends on 31 May 2011")).to_be_visible()
        settled(page)
        press(page, "Train on it")
        expect(page).to_have_url(re.compile("/train"))
        press(page, "Start training")
        expect(page).to_have_url(re.compile("run="))
    (run,) = tcncf.runs()
    assert (run.record.data_name, run.record.settings.split, run.record.settings.cut) == (
        "shop",
        "future",
        "2011-06-01",
    )


def test_a_double_click_on_overview_starts_one_run(visit, tmp_path):
    with serving(tmp_path) as server:
        page = visit(server.url)
        page.get_by_role("button", name="Train it now").dblclick(delay=30)
        expect(page).to_have_url(re.compile(r"/train\?.*run="))
    assert len(tcncf.runs()) == 1
