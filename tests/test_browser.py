"""The real app in Chromium."""

import re
import sys

import psutil
from browser import choose, press, serving, settled, wait_for
from conftest import ROOT, open_tab
from playwright.sync_api import expect

import tcncf
from tcncf.studies import study as studies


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
        expect(page.locator(".ranked li").first).to_contain_text(title)
        open_tab(page, "Try it yourself")
        press(page, "Forrest Gump (1994)")
        expect(page.locator(".ranked li").first).to_contain_text(tcncf.recommend(run, liked=["356"])["title"][0])


def test_a_killed_server_takes_its_worker_along_and_the_run_resumes(visit, tmp_path):
    with serving(tmp_path) as server:
        press(visit(f"{server.url}/train?data=synthetic&epochs=30&patience=0"), "Start training")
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
        expect(page.get_by_text("30 epochs in")).to_be_visible()
    assert run.record.history[: len(kept)] == kept


def test_every_page_opens_empty_and_a_study_fills_in(visit, tmp_path):
    tabs = {
        "": [],
        "data": ["MovieLens", "Generate"],
        "recommend": [],
        "runs": [],
        "ablation": ["Who gains", "The paper's claims"],
        "compare": ["By k", "Leaderboard", "Trade-offs"],
    }
    with serving(tmp_path) as server:
        page = visit(server.url)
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
        expect(page.get_by_text("8 of 8 runs on synthetic")).to_be_visible(timeout=180_000)
        # The page is drawn once more when the study ends, and a download pressed just then is lost.
        wait_for(lambda: not studies.all_studies()[0][0].is_running)
        page.reload()
        expect(page.get_by_text("8 of 8 runs on synthetic")).to_be_visible()
        settled(page)
        with page.expect_download() as download:
            page.get_by_role("button", name="HTML report").click()
        download.value.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(9)
    assert all(map(studies.is_finished, studies.all_studies()[0][1].cells))
