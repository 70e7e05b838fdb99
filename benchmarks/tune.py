"""Tune every preset on validation, with one budget for all, and write tcncf/tuned.json.

    python benchmarks/tune.py ML_1M [--models A,B]

A trial is a whole run at 16 factors, scored by its last epoch's validation NDCG@10. The test items are never read.
"""

import json
from concurrent.futures import ProcessPoolExecutor, as_completed
from statistics import mean
from typing import Any

import optuna
import typer

from tcncf.core import files, registry
from tcncf.core.cores import cores
from tcncf.data import sources
from tcncf.data.splits import split_of
from tcncf.models import hardware
from tcncf.training import defaults
from tcncf.training.fitting import Fit

TRIALS = {"small": 10, "large": 5}
EPOCHS = {"small": 16, "large": 12}
# The arms of the paper's ablation share their settings, so that they differ only in what is named.
ARMS = ("tcncf", "ncf-aip", "ncf-ns", "ncf")

# A setting is a constant, a list of choices, or (start, low, high) on a log scale.
Space = dict[str, Any]


def space(model: str, anchor: str) -> Space:
    small = anchor == "small"
    gradient = {"rate": (0.02, 0.006, 0.05), "decay": (0.35, 0.1, 1.2) if small else (0.17, 0.04, 0.5)}
    gradient_run = gradient | {"epochs": EPOCHS[anchor]}
    knn = {"shrink": (10.0, 0.1, 300.0), "asymmetry": (0.5, 0.3, 1.0), "neighbours": (50, 20, 500)}
    dha = gradient_run | {"reconstruction": (0.1, 0.003, 3.0), "corruption": [0.1, 0.3]}
    time = {"negatives": 1, "shared_negatives": 128, "channel_loss": [1.0, 0.5], "trade_off": (0.8, 0.6, 0.92)}
    spaces: dict[str, Space] = {
        "tcncf": gradient_run,
        "tcncf-time": gradient_run | time | {"loss": ["bce", "softmax"]},
        "dha-rs-gmf": dha,
        "dha-rs-mlp": dha,
        "jrl": gradient_run | {"trade_off": (0.6, 0.4, 0.9)},
        "item-knn": knn,
        "user-knn": knn | {"asymmetry": (0.8, 0.3, 1.0), "neighbours": (300, 30, 800)},
        "ease": {"l2": (300.0, 50.0, 3000.0) if small else (1000.0, 200.0, 5000.0)},
        "ials": {"l2": (10.0 if small else 30.0, 2.0, 100.0), "confidence": (3.0, 0.5, 30.0), "epochs": 10},
    }
    return spaces.get(model, gradient_run)


def suggest(trial: optuna.Trial, name: str, values: Any) -> Any:
    if isinstance(values, list):
        return trial.suggest_categorical(name, values)
    if not isinstance(values, tuple):
        return values
    if isinstance(values[0], int):
        return trial.suggest_int(name, *values[1:], log=True)
    return float(f"{trial.suggest_float(name, *values[1:], log=True):.2g}")


def tune(models: tuple[str, ...], anchor: str, source: str) -> dict[str, Any]:
    split, searched = split_of(sources.load(source)), space(models[0], anchor)

    def score(model: str, values: dict[str, Any]) -> float:
        settings = defaults.settings_for(split.source, model, threads=1, patience=0, **values)
        with hardware.training_mode(1):
            fit = Fit(settings, split)
            fit.prepare()
            return list(fit.epochs())[-1].ndcg or 0

    def objective(trial: optuna.Trial) -> float:
        values = {name: suggest(trial, name, choices) for name, choices in searched.items()}
        trial.set_user_attr("values", values)
        scores = [round(score(model, values), 4) for model in models]
        print(anchor, models, values, scores, flush=True)
        return mean(scores)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(n_startup_trials=3, seed=0))
    start = {name: values[0] for name, values in searched.items() if isinstance(values, list | tuple)}
    study.enqueue_trial(start)
    if other_choices := {name: values[-1] for name, values in searched.items() if isinstance(values, list)}:
        study.enqueue_trial(start | other_choices)
    study.optimize(objective, n_trials=TRIALS[anchor])
    return study.best_trial.user_attrs["values"]


def main(ml_1m: str, models: str = ",".join(registry.components("model"))) -> None:
    groups = dict.fromkeys(ARMS if name in ARMS else (name,) for name in models.split(",") if name != "popularity")
    tuned = json.loads(defaults.TUNED.read_text())
    with ProcessPoolExecutor(cores()) as pool:
        jobs = {
            pool.submit(tune, group, anchor, source): (group, anchor)
            for group in groups
            for anchor, source in (("large", ml_1m), ("small", "sample"))
        }
        for job in as_completed(jobs):
            group, anchor = jobs[job]
            for model in group:
                tuned.setdefault(model, {})[anchor] = job.result()
    files.write(defaults.TUNED, json.dumps(tuned, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    typer.run(main)
