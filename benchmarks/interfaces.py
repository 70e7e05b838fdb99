"""Seconds for every feature: as a command from start to exit, and as a call in a Python process that is warm.

python benchmarks/interfaces.py SOURCE...    (ten-million is generated)
"""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import typer
from large import ten_million
from measure import command, in_new_workspace, seconds_of

import tcncf
from tcncf.core.settings import flags

# Past this, studies take minutes and train nothing that a run has not timed already.
MAX_INTERACTIONS_FOR_STUDIES = 200_000
ARMS = ["ncf", "ncf-ns", "ncf-aip", "tcncf"]
TRAININGS: dict[str, dict[str, Any]] = {
    "`tcncf`, one epoch": {"epochs": 1},
    "`tcncf-trend` for the future, one epoch": {"model": "tcncf-trend", "split": "future", "epochs": 1},
    "`tcncf-content` for new items, one epoch": {"model": "tcncf-content", "split": "new-items", "epochs": 1},
    "`sasrec`, one epoch": {"model": "sasrec", "epochs": 1},
    "`transitions`": {"model": "transitions"},
    "`trending`": {"model": "trending", "split": "future"},
    "`content-knn`": {"model": "content-knn", "split": "new-items"},
}
# A feature's name, its command and its call.
Feature = tuple[str, list[object], Callable[[], object] | None]


def features(source: str) -> Iterator[Feature]:
    yield "Read the data", ["data", source], partial(tcncf.load, source, quiet=True)
    data = tcncf.load(source, quiet=True)
    is_huge = source.endswith("ten-million.parquet")
    for name, settings in TRAININGS.items():
        call = partial(tcncf.train, data, **settings)
        yield f"Train and test {name}", ["train", data.key, *flags(settings)], None if is_huge else call

    run = next(run for run in tcncf.runs() if run.record.settings.model == "tcncf")
    user, liked = data.users.ids[0], list(data.items.ids[:5])
    folder = Path(os.environ["TCNCF_HOME"])
    tcncf.recommend(run, user)  # warms this process
    ask = ["recommend", run.id]
    with_reasons = partial(tcncf.recommend, run, data.users.ids[1], because=True)
    yield "A user's list, with reasons", [*ask, "--user", user], with_reasons
    yield "A new user's list", [*ask, "--liked", ",".join(liked)], partial(tcncf.recommend, run, liked=liked)
    yield "Similar items", [*ask, "--similar", liked[0]], partial(tcncf.recommend, run, similar=liked[0])
    if not is_huge:
        everyone = partial(tcncf.recommender(run).for_everyone, 10)
        yield "Every user's list", [*ask, "--all", "--csv", folder / "lists.csv"], everyone
    yield "Export a run", ["export", run.id, folder / "a.zip"], partial(tcncf.export_run, run, folder / "b.zip")
    yield "List the runs", ["runs"], tcncf.runs
    yield "Plan a column of the map", ["map", data.key, "--estimate"], partial(tcncf.plan_map, data)
    if len(data) < MAX_INTERACTIONS_FOR_STUDIES:
        study = ["study", data.key, "--models", ",".join(ARMS), "--factors", 16, "--seeds", 3, "--trials", 4]
        yield "A study of four arms, with four trials and three seeds", study, None


def main(sources: list[str]) -> None:
    for source in sources:
        print(f"| {source} | command | its peak memory | Python |")
        for name, words, call in features(ten_million() if source == "ten-million" else source):
            whole = command(*words)
            warm = f"{seconds_of(call):.2f} s" if call else ""
            print(f"| {name} | {whole.seconds:.1f} s | {whole.peak_gigabytes:.1f} GB | {warm} |", flush=True)
        tcncf.delete_runs(tcncf.runs())


if __name__ == "__main__":
    in_new_workspace(partial(typer.run, main))
