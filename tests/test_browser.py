"""The real app in Chromium."""

import io
import re
import sys

import pandas as pd
import psutil
import pytest
from browser import CHROMIUM, FLAGS, choose, press, serving, settled, wait_for
from conftest import ROOT, club_rows
from playwright.sync_api import expect, sync_playwright

import tcncf
from tcncf.studies import study as studies
from tcncf.workspace import datasets

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH or in TCNCF_CHROMIUM")
expect.set_options(timeout=120_000)

HOSTILE = "![x](nowhere.png) <img src=x> **b** :red[c] www.example.org a@example.org :smile:"


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def visit(chromium, tmp_path):
    """Opens an address as a new visitor. Afterwards, the server must have logged nothing but its greeting."""

    def open_page(url):
        page = chromium.new_context(viewport={"width": 1440, "height": 1100}).new_page()
        page.set_default_timeout(120_000)
        page.goto(url)
        settled(page)
        return page

    yield open_page
    for context in chromium.contexts:
        context.close()
    assert not re.search("(?i)traceback|warning|error|deprecat", (tmp_path / "server.log").read_text())


def cells(page):
    return page.locator('[data-testid="stDataFrame"] td')


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settled(page)


def points(page):
    return page.locator(".st-key-curve_hr svg path[transform]").count()


def test_from_a_deep_link_on_a_cold_server_to_real_titles(visit, tmp_path):
    with serving(tmp_path) as server:
        page = visit(f"{server.url}/train?epochs=200&patience=0")
        expect(page.get_by_role("link", name="Overview")).to_be_visible()
        page.get_by_text("More settings").click()
        choose(page, "Sampler", "popularity")
        page.get_by_text("More settings").click()
        press(page, "Start training")
        wait_for(lambda: points(page) >= 1)
        first = points(page)
        wait_for(lambda: points(page) > first)
        page.reload()
        expect(page.get_by_text(re.compile(r"Epoch \d+ of 200"))).to_be_visible()
        wait_for(lambda: points(page) > first)
        press(page, "Stop")
        expect(page.get_by_text("tcncf train sample --model tcncf")).to_be_visible()
        press(page, "See what it recommends")
        (run,) = tcncf.runs()
        assert (run.record.settings.sampler, run.record.settings.patience) == ("popularity", 0)
        title = tcncf.recommend(run, "1")["title"][0]
        assert re.search(r"\(\d{4}\)$", title)
        expect(cells(page).filter(has_text=title).first).to_be_attached()
        open_tab(page, "Try it yourself")
        choose(page, "Items you like", "Toy Story (1995)")
        expect(cells(page).filter(has_text=tcncf.recommend(run, liked=["1"])["title"][0]).first).to_be_attached()


def test_a_killed_server_takes_its_worker_along_and_the_run_resumes(visit, tmp_path):
    with serving(tmp_path) as server:
        press(visit(f"{server.url}/train?data=synthetic&epochs=80&patience=0"), "Start training")
        wait_for(lambda: tcncf.runs() and len(tcncf.runs()[0].record.history) >= 2)
        (worker,) = psutil.Process(server.process.pid).children()
    wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    (run,) = tcncf.runs()
    kept = run.record.history
    with serving(
        tmp_path, start=(sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.port")
    ) as server:
        page = visit(f"{server.url}/train")
        expect(page.get_by_text("Interrupted")).to_be_visible()
        press(page, "Resume")
        expect(page.get_by_text("80 epochs in")).to_be_visible()
    assert run.record.history[: len(kept)] == kept


def test_a_shops_order_log_from_upload_to_download(visit, tmp_path):
    orders = club_rows().set_axis(["Kunde", "Artikel", "Datum"], axis=1)
    orders["Datum"] = pd.to_datetime(orders["Datum"], unit="s").dt.strftime("01.02.2024 %H:%M")
    orders.to_csv(tmp_path / "orders.csv", sep=";", index=False)
    products = pd.DataFrame({"Artikel": orders["Artikel"].unique()})
    products.assign(name="=SUM(1) " + HOSTILE + products["Artikel"], shelf=HOSTILE).to_csv(
        tmp_path / "p.csv", index=False
    )
    with serving(tmp_path) as server:
        page = visit(f"{server.url}/data")
        open_tab(page, "Upload")
        for place, name in ((0, "orders.csv"), (2, "p.csv")):
            page.locator("input[type=file]").nth(place).set_input_files(tmp_path / name)
            settled(page)
        expect(page.get_by_text("Item table's id")).to_be_visible()
        choose(page, "User", "Kunde")
        choose(page, "Item", "Artikel")
        press(page, "Save data set")
        expect(page.get_by_text("could have the day or the month first; say which")).to_be_visible()
        page.get_by_text("Day first", exact=True).click()
        settled(page)
        press(page, "Save data set")
        expect(page.get_by_text("1,680", exact=True)).to_be_visible()
        press(page, "Train on it")
        press(page, "Start training")
        press(page, "See what it recommends")
        page.get_by_role("textbox", name="User id").fill("u7")
        page.keyboard.press("Enter")
        page.get_by_text("Evaluation view").click()
        notice = page.get_by_test_id("stAlert").filter(has_text="The held-out item")
        expect(notice).to_be_visible()
        assert HOSTILE in notice.inner_text().replace("\u2060", "")
        assert page.get_by_test_id("stMain").locator("img, a[href*=example]").count() == 0
        with page.expect_download() as download:
            page.get_by_role("button", name="All users' lists").click()
        lists = pd.read_csv(io.BytesIO(download.value.path().read_bytes()))
        page.get_by_role("link", name="Data").click()
        press(page, "Delete")
        expect(page.get_by_text("with the 1 run and any studies")).to_be_visible()
        press(page, "Yes, delete")
        expect(page.get_by_text("100,004", exact=True)).to_be_visible()
    assert not tcncf.runs() and not datasets.all_stored()
    assert set(lists["user"]) == set(orders["Kunde"]) and len(lists) == 1200
    assert lists["title"].equals("'=SUM(1) " + HOSTILE + lists["id"])


def test_every_page_and_lesson_opens_empty_and_a_study_fills_in(visit, tmp_path):
    tabs = {
        "": [],
        "data": ["MovieLens", "Generate"],
        "recommend": [],
        "runs": [],
        "ablation": ["Who gains", "The paper's claims"],
        "compare": ["By k", "Leaderboard", "Trade-offs"],
    }
    lessons = [
        "Neighbours",
        "Dot product",
        "Three channels",
        "Autoencoder",
        "Negatives",
        "HR and NDCG",
        "Embeddings",
        "When it helps",
    ]
    with serving(tmp_path) as server:
        page = visit(server.url)
        for lesson in lessons:
            page.goto(f"{server.url}/learn?lesson={lesson}")
            settled(page)
            expect(page.locator(".js-plotly-plot").first).to_be_visible()
            assert f"{lessons.index(lesson) + 1}. " in page.locator("h3").first.inner_text()
        for address, names in tabs.items():
            page.goto(f"{server.url}/{address}")
            settled(page)
            for name in names:
                open_tab(page, name)
            assert page.locator('[data-testid="stException"], [data-testid="stAlertContentError"]').count() == 0
        press(page, "New study")
        choose(page, "Data", "synthetic")
        page.get_by_role("spinbutton", name="Seeds").fill("1")
        page.keyboard.press("Enter")
        expect(page.get_by_text("8 runs: about")).to_be_visible()
        press(page, "Start study")
        expect(page.get_by_text("8 of 8 runs on synthetic")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("button", name="HTML report").click()
        download.value.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(9)
    assert all(map(studies.is_finished, studies.all_studies()[0][1].cells))


def test_on_a_shared_app_visitors_keep_to_their_own(visit, tmp_path):
    def tick_first_run(page):
        page.get_by_role("link", name="Runs").click()
        expect(cells(page).first).to_be_attached()
        settled(page)
        page.locator('[data-testid="stDataFrame"]').first.click(position={"x": 16, "y": 52})
        return page.get_by_role("button", name="Delete")

    with serving(tmp_path, "--allow-host", "classroom.test") as server:
        first = visit(f"{server.url}/train?data=synthetic&epochs=1000&patience=0")
        press(first, "Start training")
        expect(first.get_by_text(re.compile(r"Epoch \d+ of 1000"))).to_be_visible()
        second = visit(f"{server.url}/train?data=synthetic&model=ease")
        press(second, "Start training")
        expect(second.get_by_text("Number 1 in the queue")).to_be_visible()
        stranger = visit(first.url)
        expect(stranger.get_by_text(re.compile(r"Epoch \d+ of 1000"))).to_be_visible()
        assert stranger.get_by_role("button", name="Stop").count() == 0
        first.reload()
        press(first, "Stop")
        expect(second.get_by_text("Test, sampled")).to_be_visible()

        expect(tick_first_run(first)).to_be_disabled()
        tick_first_run(second).click()
        press(second, "Yes, delete")
        wait_for(lambda: [run.record.settings.model for run in tcncf.runs()] == ["tcncf"])
        second.goto(f"{server.url}/data")
        open_tab(second, "Upload")
        expect(second.get_by_text("Interactions", exact=True)).to_be_visible()
        assert second.get_by_text("path on this computer").count() == 0
