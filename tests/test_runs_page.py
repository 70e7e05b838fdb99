"""The Runs page in Chromium."""

from browser import press, serving, settled
from conftest import cells
from playwright.sync_api import expect

import tcncf

HEADER_HEIGHT = ROW_HEIGHT = 33


def tick(page, place):
    expect(cells(page).first).to_be_attached()
    height = HEADER_HEIGHT + ROW_HEIGHT * (place + 0.5)
    page.locator('[data-testid="stDataFrame"]').first.click(position={"x": 16, "y": height})


def test_ticks_follow_their_runs_while_others_come_and_go(visit, tmp_path, clubs):
    older, newer = tcncf.train(clubs, "gmf", epochs=1), tcncf.train(clubs, "popularity")
    with serving(tmp_path) as server:
        page = visit(f"{server.url}/runs")
        tick(page, 1)
        expect(page.get_by_role("button", name="Rename")).to_be_enabled()
        newest = tcncf.train(clubs, "popularity")
        press(page, "Rename")
        page.get_by_role("textbox", name="Name").fill("Kept")
        press(page, "Save")
        expect(cells(page).filter(has_text="Kept").first).to_be_attached()
        assert older.record.name == "Kept"

        press(page, "Export")
        with page.expect_download() as download:
            page.get_by_role("dialog").get_by_role("button", name="Download").click()
        download.value.save_as(tmp_path / "run.zip")
        page.get_by_role("dialog").get_by_role("button", name="Close").click()
        expect(page.get_by_role("dialog")).to_have_count(0)

        tick(page, 0)
        expect(page.get_by_text("Settings that differ")).to_be_visible()
        press(page, "Delete")
        with older.locked():
            press(page, "Yes, delete")
            expect(page.get_by_text("so nothing was deleted")).to_be_visible()
        assert len(tcncf.runs()) == 3
        press(page, "Yes, delete")
        expect(page.get_by_text("1 of 1 runs shown")).to_be_visible()
        assert newer.exists and not newest.exists

        press(page, "Import")
        page.locator("input[type=file]").set_input_files(tmp_path / "run.zip")
        expect(page.get_by_text("2 of 2 runs shown")).to_be_visible()
        settled(page)
        older.delete()
        press(page, "Rename")
        expect(page.get_by_text(f"Deleted elsewhere since you ticked it: {older.id}")).to_be_visible()
