from browser import choose, press, serving, settled
from playwright.sync_api import expect

from tcncf import api
from tcncf.studies import dispatch, executors
from tcncf.studies import study as studies


def test_a_new_study_waits_its_turn_and_is_renamed_and_deleted(clubs, visit, tmp_path):
    earlier = studies.create(api.plan_study(clubs, ["ease"], trials=2))
    with serving(tmp_path) as server, earlier.locked():
        page = visit(f"{server.url}/compare?study={earlier.id}")
        press(page, "New study")
        dispatch.work_through(earlier, executors=[executors.Here()])  # which must not close the dialog
        choose(page, "Data", "table")
        choose(page, "Question", "Who will want an item")
        page.get_by_role("spinbutton", name="Trials").fill("2")
        page.keyboard.press("Enter")
        expect(page.get_by_text("16 trials, then 24 runs")).to_be_visible()
        page.get_by_role("button", name="Start study").dblclick()
        expect(page.get_by_text("waiting its turn, next in line")).to_be_visible()
        (study, plan), _ = api.all_studies()
        assert (plan.trials, plan.question["split"]) == (2, "new-items")

        press(page, "Stop")
        expect(page.get_by_text("not running")).to_be_visible()
        press(page, "Manage")
        page.get_by_role("textbox", name="Name").fill("Cold start")
        press(page, "Rename")
        expect(page.get_by_role("dialog")).to_be_hidden()
        assert study.plan.name == "Cold start"

        press(page, "Manage")
        page.get_by_text("Delete it for good").click()
        settled(page)
        page.get_by_text("Delete", exact=True).click()
        expect(page.get_by_role("dialog")).to_be_hidden()
        settled(page)
        assert not study.exists and page.get_by_text("Could not apply").count() == 0
