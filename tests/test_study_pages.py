"""Compare and Ablation in a browser."""

import re
from urllib.parse import parse_qs, urlsplit

from browser import choose, press, serving, settled
from conftest import open_tab
from planted import run_here
from playwright.sync_api import expect

from tcncf import api


def address(page):
    return parse_qs(urlsplit(page.url).query)


def test_the_view_is_in_the_address_and_a_tile_opens_its_comparison(visit, tmp_path, clubs):
    column = run_here(api.plan_map(clubs, [4], seeds=2, split="new-items", epochs=1))
    with serving(tmp_path) as server:
        page = visit(f"{server.url}/compare")
        legend = page.locator(".js-plotly-plot").first.locator(".legendtext")
        expect(legend.first).to_be_visible()
        assert {"tcncf", "ncf"} <= set(legend.all_text_contents()) and "tcncf-time" not in legend.all_text_contents()

        page.goto(f"{server.url}/ablation?study=sample&k=20&size=3&arms=tcncf&arms=bert")
        expect(page.get_by_text("Could not apply size=3")).to_be_visible()
        expect(page.get_by_text("Could not apply arms=bert")).to_be_visible()
        choose(page, "Reference", "ncf-ns")
        choose(page, "Metric", "Recall")
        page.get_by_role("radio", name="Full").click()
        settled(page)
        open_tab(page, "Who gains")
        page.reload()
        expect(page.get_by_role("combobox", name="Divide users by")).to_be_visible()
        open_tab(page, "Differences")
        expect(page.get_by_text(re.compile("Differences in Recall@.?20 from ncf-ns, full ranking"))).to_be_visible()
        with page.expect_download() as download:
            press(page, "HTML report")
        (sentence,) = api.compare("sample", ["tcncf"], "ncf-ns", "recall", 20, "full").sentences
        assert sentence in download.value.path().read_text("utf-8")

        open_tab(page, "The map")
        tiles = page.locator(".js-plotly-plot").first.locator(".bars .point")
        content = [part.name for part in api.map_parts(api.map_columns(column))].index("content")
        tiles.nth(content).click(force=True)
        expect(page.get_by_text(re.compile("Differences in NDCG@.?10 from ncf, full ranking"))).to_be_visible()
        expect(page.locator("strong", has_text="channels=gmf+mlp+content")).to_be_visible()
        assert (address(page)["study"], address(page)["tab"]) == ([column.id], ["Differences"])

        page.go_back()
        expect(page.get_by_text("When does each part help?")).to_be_visible()
        page.get_by_role("link", name="Compare").click()
        expect(page.get_by_text(f"6 of 6 runs on {clubs.name}")).to_be_visible()
        assert address(page)["study"] == [column.id]
        choose(page, "Study", api.results_of("sample").plan.name)
        expect(page.get_by_text(re.compile("On sample: "))).to_be_visible()

        page.get_by_role("link", name="Ablation").click()
        press(page, "Map my data")
        choose(page, "Data", "synthetic")
        expect(page.get_by_role("dialog").get_by_text("27 runs")).to_be_visible()
