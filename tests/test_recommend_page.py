import io

import pandas as pd
from browser import press, serving, settled, wait_for
from conftest import HOSTILE, club_rows, open_tab
from playwright.sync_api import expect

import tcncf
from tcncf.data.dataset import build


def shop():
    items = pd.DataFrame({"title": [f"Thing {n}, The" for n in range(160)]}, [f"i{n}" for n in range(160)])
    items.loc["i2", "title"] = "Crème Brûlée, The"
    items.loc["i6", "title"] = HOSTILE
    users = pd.DataFrame({"title": [f"Customer {n}" for n in range(120)]}, [f"u{n}" for n in range(120)])
    users.loc["u7", "title"] = "Åberg, Zoë"
    return build("things", club_rows().rename(columns={"timestamp": "seconds"}), users, items)


def expect_list(page, table):
    expect(page.locator(".ranked").first.locator("li")).to_contain_text(table["title"].tolist())
    settled(page)


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return pd.read_csv(io.BytesIO(download.value.path().read_bytes()))


def test_choices_outlast_a_reload_and_every_tab_gives_what_python_gives(visit, tmp_path):
    data = shop()
    rival = tcncf.train(data, "ease")
    tcncf.train(data, "popularity")
    run = tcncf.train(data, "ncf", epochs=4)
    with serving(tmp_path) as server:
        page = visit(f"{server.url}/recommend?run={run.id}&user=nobody&mute=time&with={rival.id}")
        expect(page.get_by_text("No one user has the id or name")).to_be_visible()
        page.get_by_role("textbox", name="User id").fill("zoe aberg")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Could not apply mute=time")).to_be_visible()
        expect_list(page, tcncf.recommend(run, "u7"))
        page.get_by_text("MLP", exact=True).first.click()
        page.wait_for_url("**mute=mlp**")
        page.reload()
        muted = tcncf.recommend(run, "u7", mute=["mlp"])
        expect_list(page, muted)

        open_tab(page, "All users")
        everyone = downloaded(page, "All users' lists")
        assert everyone.query("user == 'u7'")["id"].tolist() == muted["id"].tolist()
        assert set(everyone["muted"]) == {"mlp"}

        open_tab(page, "Runs side by side")
        expect(page.get_by_text("Run 2: ease")).to_be_visible()

        open_tab(page, "Try it yourself")
        for words, title in (("the creme", "Crème Brûlée"), ("smile", "nowhere.png")):
            page.get_by_role("searchbox", name="Items you like").fill(words)
            expect(page.locator(".st-key-matches_liked button")).to_have_count(1)
            press(page, title)
        page.wait_for_url("**liked=i2&liked=i6**")
        page.reload()
        expect_list(page, tcncf.recommend(run, liked=["i2", "i6"], mute=["mlp"]))
        expect(page.locator(".ranked")).to_contain_text(HOSTILE)
        assert page.get_by_test_id("stMain").locator("img, a[href*=example]").count() == 0

        open_tab(page, "All users")
        press(page, "Train on everything")
        wait_for(lambda: tcncf.runs()[0].record.settings.split == "none" and tcncf.runs()[0].status == "finished")
        whole = tcncf.runs()[0]
        page.goto(f"{server.url}/recommend?run={whole.id}&user=u7&among=i3%0Ai7%0Agone&seen=true")
        expect_list(page, tcncf.recommend(whole, "u7", among=["i3", "i7"], include_seen=True))
        expect(page.get_by_text("such as 'gone'")).to_be_visible()
