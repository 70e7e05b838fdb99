"""How long the app makes people wait, in Chromium on the machine that also serves and trains.

PYTHONPATH=tests python benchmarks/pages.py train
PYTHONPATH=tests python benchmarks/pages.py browse
PYTHONPATH=tests python benchmarks/pages.py lists SOURCE...    (ten-million is generated)
PYTHONPATH=tests python benchmarks/pages.py classroom
"""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median

import typer
from browser import CHROMIUM, FLAGS, serving, settled
from large import ten_million
from measure import in_new_workspace
from playwright.sync_api import Browser, Page, sync_playwright

import tcncf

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
# Before pressing a button on a new page.
READING_MILLISECONDS = 2000
TRAINING_EVENTS = {
    "something moves": "document.querySelector('.st-key-status')",
    "the first point": "document.querySelector('.st-key-curve_ndcg svg path[transform]')",
    "the results": "document.body.textContent.includes('Test, sampled')",
}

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
    page.get_by_role(role, name=re.compile(f"^{name}")).fill(str(text))  # type: ignore[arg-type]
    page.keyboard.press("Enter")


def go(page: Page, name: str, chart: bool = False) -> None:
    start = time.perf_counter()
    answer(page, page.get_by_role("link", name=name).first.click)
    if chart:
        page.locator(".js-plotly-plot .trace").first.wait_for(state="attached")
    print(f"Open {name}: {time.perf_counter() - start:.2f} s", flush=True)
    page.wait_for_timeout(800)


@contextmanager
def app(*options: str) -> Iterator[Callable[[str], Page]]:
    """A new server, and a function that opens one of its addresses in a new browser window."""
    with serving(os.environ["TCNCF_HOME"], *options) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield lambda address: opened(browser, server.url + address)


@cli.command()
def train(times: int = 5) -> None:
    """The default run, each time as the first of a new server."""
    waits: dict[str, list[float]] = {event: [] for event in TRAINING_EVENTS}
    for _ in range(times):
        with app() as visit:
            page = visit("/train")
            page.wait_for_timeout(READING_MILLISECONDS)
            start = time.perf_counter()
            page.get_by_role("button", name="Start training").click()
            for event, condition in TRAINING_EVENTS.items():
                page.wait_for_function(condition, polling=50)
                waits[event].append(time.perf_counter() - start)
        tcncf.delete_runs(tcncf.runs())
    for event, seconds in waits.items():
        print(f"Default run, {event}: median {median(seconds):.1f} s, worst {max(seconds):.1f} s")


@cli.command()
def browse() -> None:
    """The pages that need no run."""
    with app() as visit:
        start = time.perf_counter()
        page = visit("/")
        print(f"Overview, whole, on a new server: {time.perf_counter() - start:.1f} s")
        go(page, "Compare", chart=True)
        repeated("Redraw Compare", page, lambda n: typed(page, "spinbutton", "k", 11 + n))
        go(page, "Ablation", chart=True)
        for tab in ("Differences", "Who gains", "The paper's claims", "The map"):
            print(f"Its tab {tab}: {answer(page, page.get_by_role('tab', name=tab).click):.0f} ms")
        for name in ("Data", "Runs", "Learn"):
            go(page, name)
        for lesson in page.locator(".st-key-lesson button").all()[1:]:
            print(f"Lesson {lesson.inner_text()}: {answer(page, lesson.click):.0f} ms")


@cli.command()
def lists(sources: list[str]) -> None:
    """Recommend, Data and Train, with a run of one epoch on each of these."""
    for source in sources:
        data = tcncf.load(ten_million() if source == "ten-million" else source, quiet=True)
        run = tcncf.train(data, epochs=1)
        with app() as visit:
            visit("/")  # loads what any first page would
            for address in (f"/data?data={data.name}", f"/train?data={data.name}", f"/recommend?run={run.id}"):
                start = time.perf_counter()
                page = visit(address)
                print(f"{data.name}, open {address.partition('?')[0]}: {time.perf_counter() - start:.1f} s")
            ids = data.users.ids[::-1]  # the page opens on one of the first, and asking for them again does nothing
            repeated(f"{data.name}, a user's list", page, lambda n: typed(page, "textbox", "User id", ids[n]))
            answer(page, page.get_by_role("tab", name="Try it yourself").click)
            page.get_by_role("searchbox", name="Items you like").fill(str(data.items.titles[0])[:3])
            page.locator(FIRST_MATCH).first.wait_for()
            settled(page)
            repeated(f"{data.name}, a first pick", page, lambda _: page.locator(FIRST_MATCH).first.click(), 1)


@cli.command()
def classroom(visitors: int = 20) -> None:
    """Everyone starts the default run on a shared app, while one more visitor uses a page."""
    with app("--allow-host", "classroom.test") as visit:
        *pages, probe = (visit("/train") for _ in range(visitors + 1))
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
