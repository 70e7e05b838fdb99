"""The Data page in Chromium."""

import io

import pandas as pd
from browser import choose, press, serving, settled
from conftest import HOSTILE, club_rows, open_tab
from playwright.sync_api import expect

import tcncf
from tcncf.workspace import datasets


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
        for label, name in (("Interactions", "orders.csv"), ("Items (optional)", "p.csv")):
            uploader = page.get_by_test_id("stFileUploader").filter(has_text=label)
            uploader.locator("input[type=file]").set_input_files(tmp_path / name)
            expect(uploader).to_have_count(0)
            settled(page)
        expect(page.get_by_text("Which column names the user? Give “User” one of")).to_be_visible()
        choose(page, "User", "Kunde")
        open_tab(page, "Generate")
        open_tab(page, "Upload")  # the files and the choice are still there
        expect(page.get_by_text("Which column names the item?")).to_be_visible()
        choose(page, "Item", "Artikel")
        expect(page.get_by_text("could have the day or the month first; say which (“Day first”")).to_be_visible()
        page.get_by_text("Day first", exact=True).click()
        expect(page.get_by_text("1 February 2024 to 1 February 2024")).to_be_visible()
        assert page.get_by_test_id("stMain").locator("img, a[href*=example]").count() == 0
        press(page, "Save data set")
        press(page, "Rename")
        page.get_by_role("textbox", name="Name").fill("Spring orders")
        press(page, "Save name")
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert [entry.name for entry in datasets.all_stored()] == ["Spring orders"]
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
        page.get_by_role("tab", name="All users").click()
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
