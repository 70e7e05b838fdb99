"""A shared app in Chromium."""

import re

from browser import press, serving, settled, wait_for
from conftest import cells, open_tab
from playwright.sync_api import expect

import tcncf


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
