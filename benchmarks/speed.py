"""Speed, as ratios measured in one run on an idle machine.

python benchmarks/speed.py recbole ML_1M PYTHON    (PYTHON has benchmarks/recbole-requirements.txt installed)
python benchmarks/speed.py release ML_1M CHECKOUT  (CHECKOUT holds an earlier version's code)
python benchmarks/speed.py busy ML_1M
python benchmarks/speed.py stages ML_1M
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
import pandas as pd
import typer
from measure import Finished, command, in_new_workspace, seconds_of

from tcncf.data import sources
from tcncf.data.split import Split
from tcncf.data.splits import split_of
from tcncf.models import hardware
from tcncf.training import defaults
from tcncf.training.fitting import Fit

TARGET_HR = 0.68
SEEDS = {"sample": 6, "MovieLens-1M": 3}

cli = typer.Typer(add_completion=False)


def trained(split: Split, model: str, **chosen: Any) -> Fit:
    fit = Fit(defaults.settings_for(split.source, model, **chosen), split)
    with hardware.training_mode(fit.settings.threads):
        fit.prepare()
        list(fit.epochs())
    return fit


def epoch_seconds(fit: Fit) -> float:
    return median(epoch.seconds for epoch in fit.history)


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
        line = [python, str(Path(__file__).resolve().with_name("recbole_neumf.py")), str(folder), *map(str, arguments)]
        done = subprocess.run(line, cwd=folder, capture_output=True, check=True)
        return json.loads(done.stdout.splitlines()[-1])

    print("| factors | ours | RecBole, its batch | ratio | RecBole, our batch | ratio |")
    for factors in (8, 16, 32, 64):
        fit = trained(split, "ncf", factors=factors, epochs=5)
        ours = epoch_seconds(fit)
        # RecBole counts a batch in rows, negatives included.
        others = [theirs(factors, batch, 1)["epoch_seconds"][0] for batch in (0, 5 * fit.settings.batch)]
        print(f"| {factors} | {ours:.2f} s |", *(f"{s:.1f} s | {s / ours:.1f} |" for s in others), flush=True)
    history, other = trained(split, "ncf", epochs=6).history, theirs(16, 0, 30, TARGET_HR)
    epochs = next(epoch.number for epoch in history if (epoch.hr or 0) >= TARGET_HR)
    ours, slow = sum(epoch.seconds for epoch in history[:epochs]), sum(other["epoch_seconds"])
    print(
        f"To HR@10 {TARGET_HR}: {ours:.1f} s ({epochs} epochs) against {slow:.0f} s "
        f"({len(other['hr@10'])} epochs, reaching {other['hr@10'][-1]:.3f}): {slow / ours:.1f}"
    )


@cli.command()
def release(source: str, checkout: str) -> None:
    """The two versions take turns, each with its own defaults."""
    earlier = {"PYTHONPATH": checkout, "TCNCF_HOME": str(Path(os.environ["TCNCF_HOME"]) / "earlier")}

    def both(*words: object) -> tuple[Finished, Finished]:
        return command("train", *words, "--json"), command("train", *words, "--json", **earlier)

    def accuracy(runs: tuple[Finished, ...], protocol: str) -> str:
        tests = [run.json["test"][protocol] for run in runs]
        return " / ".join(f"{mean(test[metric] for test in tests):.4f}" for metric in ("hr@10", "ndcg@10"))

    print("| default run | now | earlier | ratio | sampled: now | earlier | full: now | earlier |")
    for name, data in (("sample", "sample"), ("MovieLens-1M", source)):
        now, then = zip(*(both(data, "--seed", seed) for seed in range(SEEDS[name])), strict=True)
        new, old = (median(run.seconds for run in runs) for runs in (now, then))
        scores = [accuracy(runs, protocol) for protocol in ("sampled", "full") for runs in (now, then)]
        print(f"| {name} | {new:.1f} s | {old:.1f} s | {old / new:.2f} | {' | '.join(scores)} |", flush=True)
    runs = both(source, "--model", "ncf", "--paper", "--factors", 64, "--epochs", 1)
    new, old = (run.json["epoch_seconds"][0] for run in runs)
    print(f"An ncf epoch under --paper, at 64 factors: {new:.1f} s against {old:.1f} s, ratio {old / new:.1f}")


@cli.command()
def busy(source: str) -> None:
    """An epoch with the default threads, over one with a single thread."""
    split = split_of(sources.load(source))
    for model in ("tcncf", "ncf"):
        alone = epoch_seconds(trained(split, model, epochs=3, threads=1))
        idle = epoch_seconds(trained(split, model, epochs=3))
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other_program:
            try:
                shared = epoch_seconds(trained(split, model, epochs=3))
            finally:
                other_program.kill()
        print(f"{model}: {alone:.2f} s on one thread; idle {idle / alone:.2f}; one core busy {shared / alone:.2f}")


@cli.command()
def stages(source: str) -> None:
    print(f"Loading: {seconds_of(lambda: sources.load(source)):.2f} s")
    split = split_of(sources.load(source))
    for factors in (16, 64):
        fit = trained(split, "tcncf", factors=factors, epochs=1)
        with hardware.training_mode(fit.settings.threads):
            print(f"tcncf at {factors} factors: ranking every item for every user {seconds_of(fit.test):.1f} s")


if __name__ == "__main__":
    in_new_workspace(cli)
