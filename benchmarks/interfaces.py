"""Seconds for every command, from start to exit, and for the same call in a Python process that is warm.

python benchmarks/interfaces.py SOURCE...
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import typer
from speed import seconds_of

import tcncf

ARMS = ["ncf", "ncf-ns", "ncf-aip", "tcncf"]


def command(words: str, source: str = "") -> float:
    line = [sys.executable, "-m", "tcncf", *(source if word == "SOURCE" else word for word in words.split())]
    return seconds_of(partial(subprocess.run, line, check=True, capture_output=True, cwd=os.environ["TCNCF_HOME"]))


def timings(source: str) -> dict[str, tuple[float, float | None]]:
    run, data = tcncf.train(source, epochs=1), tcncf.load(source)
    user, liked = data.users.ids[0], list(data.items.ids[:5])
    calls = {
        "data SOURCE": lambda: tcncf.load(source),
        "train SOURCE": lambda: tcncf.train(source),
        f"resume {run.id} --more-epochs 1": lambda: tcncf.resume(run, 1),
        f"recommend {run.id} --user {user}": lambda: tcncf.recommend(run, user),
        f"recommend {run.id} --liked {','.join(liked)}": lambda: tcncf.recommend(run, liked=liked),
        f"recommend {run.id} --all --csv lists.csv": lambda: tcncf.recommender(run).for_everyone(10),
        "runs": tcncf.runs,
        "--help": None,
        f"export {run.id} run.zip": None,
    }
    if len(data) < 200_000:
        calls[f"study SOURCE --models {','.join(ARMS)} --factors 8,16 --seeds 1"] = None
    return {
        words.replace(run.id, "RUN"): (command(words, source), seconds_of(call) if call else None)
        for words, call in calls.items()
    }


def main(sources: list[str]) -> None:
    for source in sources:
        print(f"| {source} | command | Python |")
        for words, (whole, warm) in timings(str(Path(source).resolve()) if Path(source).exists() else source).items():
            print(f"| {words} | {whole:.2f} s |", "" if warm is None else f"{warm:.3f} s", "|", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as workspace:
        os.environ["TCNCF_HOME"] = workspace
        typer.run(main)
