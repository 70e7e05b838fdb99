"""Speed and memory, as ratios measured in one run on an idle machine.

python benchmarks/speed.py recbole ML_1M PYTHON    (PYTHON has benchmarks/recbole-requirements.txt installed)
python benchmarks/speed.py stages ML_1M
python benchmarks/speed.py scale ML_1M
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
import typer

from tcncf.core.cores import cores
from tcncf.data import sources, synthetic
from tcncf.data.split import Split
from tcncf.data.splits import split_of
from tcncf.evaluation import ranks as evaluation
from tcncf.models import hardware
from tcncf.models.scoring import Scorer
from tcncf.training import defaults
from tcncf.training.fitting import Fit
from tcncf.workspace import datasets

TARGET_HR = 0.68
LARGE = {
    "ten million": synthetic.Recipe(users=60_400, items=37_060, history=166),
    "sparse": synthetic.Recipe(users=100_000, items=50_000, history=20, noise=0.6),
}

cli = typer.Typer(add_completion=False)


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ncf_fit(split: Split, **chosen: Any) -> Fit:
    """Trained on every core, as RecBole is, for the default epochs, unless `chosen` says otherwise."""
    fit = Fit(defaults.settings_for(split.source, "ncf", threads=cores(), **chosen), split)
    with hardware.training_mode(fit.settings.threads):
        list(fit.epochs())
    return fit


def train_command(*words: str) -> tuple[dict[str, Any], float, float]:
    """Its JSON, its seconds from start to exit, and its peak memory in GB."""
    start, command = time.perf_counter(), [sys.executable, "-m", "tcncf", "train", *words, "--json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert process.stdout
    output, usage = process.stdout.read(), os.wait4(process.pid, 0)[2]
    return json.loads(output), time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


@cli.command()
def recbole(source: str, python: str) -> None:
    """Both train on the same interactions and are scored on the same validation items."""
    split, folder = split_of(sources.load(source)), Path(os.environ["TCNCF_HOME"])
    assert split.validation is not None
    (folder / "split").mkdir()
    rows = pd.DataFrame({"user_id:token": split.train.user, "item_id:token": split.train.item})
    rows.to_csv(folder / "split/split.inter", sep="\t", index=False)
    np.savez(folder / "held_out.npz", users=split.validation.users, candidates=split.validation.candidates)

    def theirs(*arguments: float) -> dict[str, list[float]]:
        command = [
            python,
            str(Path(__file__).resolve().with_name("recbole_neumf.py")),
            str(folder),
            *map(str, arguments),
        ]
        return json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout.splitlines()[-1])

    print("| factors | ours | RecBole, its batch | ratio | RecBole, our batch | ratio |")
    for factors in (8, 16, 32, 64):
        fit = ncf_fit(split, factors=factors, epochs=5)
        ours = median(epoch.seconds for epoch in fit.history)
        # RecBole counts a batch in rows, negatives included.
        others = [theirs(factors, batch, 1)["epoch_seconds"][0] for batch in (0, 5 * fit.settings.batch)]
        print(f"| {factors} | {ours:.2f} s |", *(f"{s:.1f} s | {s / ours:.1f} |" for s in others), flush=True)
    history, other = ncf_fit(split, epochs=6).history, theirs(16, 0, 30, TARGET_HR)
    epochs = next(epoch.number for epoch in history if (epoch.hr or 0) >= TARGET_HR)
    ours, slow = sum(epoch.seconds for epoch in history[:epochs]), sum(other["epoch_seconds"])
    print(
        f"To HR@10 {TARGET_HR}: {ours:.1f} s ({epochs} epochs) against {slow:.0f} s "
        f"({len(other['hr@10'])} epochs, reaching {other['hr@10'][-1]:.3f}): {slow / ours:.1f}"
    )


@cli.command()
def stages(source: str) -> None:
    print(f"Loading: {seconds_of(lambda: sources.load(source)):.2f} s")
    split = split_of(sources.load(source))
    fit = ncf_fit(split, epochs=3)
    epoch, model, test = median(epoch.seconds for epoch in fit.history), fit.trainer.model, split.test
    assert test is not None
    sampled = seconds_of(lambda: evaluation.sampled_ranks(evaluation.sampled_scores(Scorer(model, test.history), test)))
    full = seconds_of(lambda: evaluation.full_ranks(Scorer(model, test.history), test, lambda done: None))
    print(f"Sampled evaluation: {sampled:.3f} s, {sampled / epoch:.3f} of an epoch. Full ranking: {full:.2f} s")
    (ncf, ncf_wall, _), (three, wall, _) = (train_command(source, "--model", name) for name in ("ncf", "tcncf"))
    print(f"Training: ncf {ncf['train_seconds']:.1f} s, tcncf {three['train_seconds']:.1f} s", end=", ")
    print(f"ratio {three['train_seconds'] / ncf['train_seconds']:.2f}. Whole command: {ncf_wall:.1f} s, {wall:.1f} s")


@cli.command()
def scale(source: str) -> None:
    print("| data | users x items | interactions | microseconds per interaction and epoch | ratio | preparing | peak |")
    base = 0.0
    for name, recipe in {"MovieLens-1M": None, **LARGE}.items():
        stored = datasets.save(synthetic.generate(recipe) if recipe else sources.load(source))
        run, _, peak = train_command(stored.key, "--epochs", "2")
        size, epochs = stored.size, run["epoch_seconds"]
        each = 1e6 * epochs[-1] / size.interactions
        base = base or each
        print(
            f"| {name} | {size.users:,} x {size.items:,} | {size.interactions:,} | {each:.2f} | {each / base:.2f} |",
            end=" ",
        )
        print(f"{run['train_seconds'] - sum(epochs):.0f} s | {peak:.1f} GB |", flush=True)
    print(f"MovieLens-1M at 64 factors: {train_command(source, '--epochs', '1', '--factors', '64')[2]:.1f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as workspace:
        os.environ["TCNCF_HOME"] = workspace
        cli()
