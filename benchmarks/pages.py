"""How long the app makes people wait, in Chromium on the machine that also serves and trains.

PYTHONPATH=tests python benchmarks/pages.py timings ML_1M
PYTHONPATH=tests python benchmarks/pages.py classroom
"""

import os
import re
import time
from collections.abc import Callable
from functools import partial
from statistics import median

import typer
from browser import CHROMIUM, FLAGS, serving, settled
from measure import in_new_workspace
from playwright.sync_api import Browser, Page, sync_playwright

import tcncf
from tcncf.data import synthetic

# Milliseconds from the last click or key until the page's script has run and the result is in the document.
_WATCH = """() => {
  const app = document.querySelector('[data-testid=stApp]');
  for (const kind of ['click', 'keydown']) addEventListener(kind, () => { window.asked = performance.now(); }, true);
  new MutationObserver(() => {
    if (app.dataset.testScriptState === 'notRunning' && window.asked) {
      window.took = performance.now() - window.asked;
      window.asked = 0;
    }
  }).observe(app, {attributeFilter: ['data-test-script-state']});
}"""

FIRST_MATCH = ".st-key-matches_liked button"

cli = typer.Typer(add_completion=False)


def opened(browser: Browser, url: str) -> Page:
    page = browser.new_context(viewport={"width": 1440, "height": 1000}).new_page()
    page.set_default_timeout(300_000)
    page.goto(url)
    settled(page)
    page.evaluate(_WATCH)
    return page


def answer(page: Page, act: Callable[[], object]) -> float:
    page.evaluate("window.took = 0")
    act()
    return float(page.wait_for_function("window.took", polling=100).json_value())


def repeated(label: str, page: Page, act: Callable[[int], object], times: int = 5) -> None:
    waits = []
    for number in range(times):
        waits.append(answer(page, partial(act, number)))
        page.wait_for_timeout(400)
    print(f"{label}: median {median(waits):.0f} ms, worst {max(waits):.0f} ms", flush=True)


def typed(page: Page, role: str, name: str, text: object) -> None:
    page.get_by_role(role, name=name, exact=True).fill(str(text))  # type: ignore[arg-type]
    page.keyboard.press("Enter")


def go(page: Page, name: str, chart: bool = False) -> None:
    start = time.perf_counter()
    answer(page, page.get_by_role("link", name=name).first.click)
    if chart:
        page.locator(".js-plotly-plot .trace").first.wait_for(state="attached")
    print(f"Open {name}: {time.perf_counter() - start:.2f} s", flush=True)
    page.wait_for_timeout(800)


@cli.command()
def timings(ml_1m: str, screenshot: str = "") -> None:
    with serving(os.environ["TCNCF_HOME"]) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        page = opened(browser, f"{server.url}/train")
        start = time.perf_counter()
        page.get_by_role("button", name="Start training").click()
        for event, selector in (("moves", ".st-key-status"), ("first point", ".st-key-curve_hr svg path[transform]")):
            page.locator(selector).first.wait_for(state="attached")
            print(f"Default run, {event}: {time.perf_counter() - start:.1f} s")
        pill = page.get_by_role("button", name="MLP", exact=True)
        repeated("A control while it trains", page, lambda n: pill.click(), 6)
        page.get_by_text("Test, sampled").wait_for()
        print(f"Default run, ends: {time.perf_counter() - start:.1f} s")
        if screenshot:
            page.wait_for_timeout(1000)
            page.screenshot(path=screenshot, clip={"x": 0, "y": 0, "width": 1440, "height": 815})
        for name in ("Compare", "Ablation"):
            go(page, name, chart=name == "Compare")
            if name == "Ablation":
                page.get_by_role("tab", name="Differences").click()
            repeated(
                f"Redraw {name}", page, lambda n: typed(page, "spinbutton", "k", 11 + n + 5 * (name == "Ablation"))
            )
        for name in ("Data", "Runs", "Recommend", "Learn"):
            go(page, name)
        for lesson in page.locator(".st-key-lesson button").all()[1:]:
            print(f"Lesson {lesson.inner_text()}: {answer(page, lesson.click):.0f} ms")
        huge = synthetic.generate(synthetic.Recipe(users=100_000, items=150_000, history=4, noise=1))
        for data in (tcncf.load(ml_1m), huge):
            page = opened(browser, f"{server.url}/recommend?run={tcncf.train(data, epochs=1).id}")
            label = f"{len(data.users):,} users, {len(data.items):,} items"
            repeated(f"A user's list, {label}", page, lambda n: typed(page, "textbox", "User id or name", n + 2))
            answer(page, page.get_by_role("tab", name="Try it yourself").click)
            page.get_by_role("searchbox", name="Items you like").fill("1")
            page.get_by_text("add a word to narrow").wait_for()
            repeated(f"A new user's list, {label}", page, lambda _: page.locator(FIRST_MATCH).first.click(), 1)


@cli.command()
def classroom(visitors: int = 20) -> None:
    """Everyone starts the default run on a shared app, while one more visitor uses a page."""
    with serving(os.environ["TCNCF_HOME"], "--allow-host", "classroom.test") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        *pages, probe = (opened(browser, f"{server.url}/train") for _ in range(visitors + 1))
        start = time.perf_counter()
        for page in pages:
            page.get_by_role("button", name="Start training").click()
        print(pages[-1].get_by_text(re.compile("in the queue")).inner_text())
        # Timed by the diagram's text: a browser this busy may never show the script as running.
        waits, text = [], "document.querySelector('[data-testid=stMain]').innerText"
        for _ in range(10):
            before, clicked = probe.evaluate(text), time.perf_counter()
            probe.get_by_role("button", name="MLP", exact=True).dispatch_event("click")
            probe.wait_for_function(f"before => {text} !== before", arg=before, polling=100)
            waits.append(time.perf_counter() - clicked)
            probe.wait_for_timeout(1000)
        print(f"A control: median {median(waits):.1f} s, worst {max(waits):.1f} s", flush=True)
        for page in pages:
            page.get_by_text("Test, sampled").wait_for()
        print(f"All {visitors} runs finished and shown after {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    in_new_workspace(cli)
