"""A study: a grid of arms, factor sizes and seeds on one split."""

import hashlib
import itertools
import secrets
import shlex
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from tcncf.core import files, resolving
from tcncf.core.errors import UserError
from tcncf.core.paths import home
from tcncf.core.settings import Settings, flags, spelled
from tcncf.data.dataset import Dataset, Size
from tcncf.data.splits import split_of
from tcncf.workspace import migration
from tcncf.workspace.store import STUDY_PREFIX, Run

FORMAT = 2
MAX_RUNS = 1000
_NOT_AXES = {"model", "factors", "seed", "split", "cut", "split_seed", "validation", "threads"}

# Presets, or presets with settings of their own.
Models = Sequence[str] | Mapping[str, Mapping[str, Any]]


class Cell(BaseModel):
    arm: str
    # From the data, the settings and the code, so that no study repeats a run that any study has finished.
    run: str
    settings: Settings

    @property
    def factors(self) -> int | None:
        return self.settings.get("factors")

    @property
    def seed(self) -> int | None:
        return self.settings.get("seed")


class Plan(BaseModel):
    format: int = FORMAT
    version: str = Field(default_factory=lambda: version("tcncf"))
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    name: str
    data_key: str
    data_name: str
    size: Size
    command: str
    owner: str = ""
    cells: list[Cell]


def plan(
    data: Dataset,
    models: Models,
    factors: Sequence[int],
    seeds: int = 1,
    vary: Mapping[str, Sequence[Any]] | None = None,
    name: str = "",
    **shared: Any,
) -> Plan:
    """Each model is one arm; with `vary`, one for each combination, changed in those settings alone."""
    from tcncf.models.building import check_fits
    from tcncf.training.defaults import GRID_SETTINGS, settings_for
    from tcncf.training.fingerprint import code_fingerprint

    vary, shared = dict(vary or {}), {key: value for key, value in shared.items() if value is not None}
    if fixed := _NOT_AXES & vary.keys():
        raise UserError(f"A study cannot vary {fixed.pop()} as a switch.")
    combinations = list(itertools.islice(itertools.product(*vary.values()), MAX_RUNS + 1))
    if not 0 < len(models) * len(factors) * seeds * len(combinations) <= MAX_RUNS:
        raise UserError(f"A study needs a model, a factor size and a seed, and has at most {MAX_RUNS} runs.")
    cells: dict[str, Cell] = {}
    for seed, width, model in itertools.product(range(seeds), sorted(factors), models):
        own = models[model] if isinstance(models, Mapping) else {}
        for values in combinations:
            varied = dict(zip(vary, values, strict=True))
            chosen = {**shared, "factors": width, "seed": seed, "threads": 1, **own, **varied}
            settings = settings_for(data, model, check=False, **chosen)
            resolving.refuse_idle(settings, own)
            check_fits(split_of(data, settings).final.data, settings)
            arm = ", ".join([model, *(f"{key}={spelled(settings[key])}" for key in [*own, *vary] if key in settings)])
            identity = f"{data.key}{sorted(settings.items())}{code_fingerprint(settings)}"
            run = STUDY_PREFIX + hashlib.sha256(identity.encode()).hexdigest()[:16]
            cells.setdefault(run, Cell(arm=arm, run=run, settings=settings))
    for key in [*vary, *(key for key in shared if key not in (*GRID_SETTINGS, "paper"))]:
        if not any(key in cell.settings for cell in cells.values()):
            named = resolving.every_setting_named(key).option
            raise UserError(f"{named} makes no difference to {', '.join(models)} as set up here.")
    words = ["tcncf", "study", data.name, "--models", ",".join(models), "--factors", ",".join(map(str, factors))]
    words += ["--seeds", str(seeds), *flags(shared)]
    words += [word for key, values in vary.items() for word in ("--vary", f"{key}={','.join(map(spelled, values))}")]
    arms = len({cell.arm for cell in cells.values()})
    return Plan(
        name=name or f"{arms} arm{'s' * (arms > 1)} on {data.name}",
        data_key=data.key,
        data_name=data.name,
        size=data.size,
        command=shlex.join(words),
        cells=list(cells.values()),
    )


def run_of(cell: Cell) -> Run:
    return Run(home() / "runs" / cell.run)


def is_finished(cell: Cell) -> bool:
    try:
        return run_of(cell).record.outcome == "finished"
    except UserError:
        return False


class Study:
    def __init__(self, folder: Path) -> None:
        self.folder, self.id, self.stop_file = folder, folder.name, folder / "stop"

    @property
    def plan(self) -> Plan:
        try:
            return _parsed(self.id, (self.folder / "study.json").read_bytes())
        except (OSError, ValueError) as error:
            raise UserError(f"Study {self.id} is damaged: its study.json cannot be read.") from error

    def lock(self) -> FileLock:
        return FileLock(self.folder / "lock", thread_local=False)

    @property
    def is_running(self) -> bool:
        try:
            with self.lock().acquire(timeout=0):
                return False
        except Timeout:
            return True

    def stop(self) -> None:
        self.stop_file.touch()


@lru_cache(maxsize=100)
def _parsed(study_id: str, content: bytes) -> Plan:
    return Plan(**migration.plan(files.parse_versioned(study_id, content, FORMAT)))


def create(plan: Plan) -> Study:
    """Planning the same runs again gives the earlier study."""
    for study, earlier in all_studies():
        if earlier.cells == plan.cells and earlier.name == plan.name:
            return study
    folder = home() / "studies" / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
    with files.new_folder(folder) as draft:
        files.write(draft / "study.json", plan.model_dump_json(indent=1))
    return Study(folder)


def all_studies(parent: Path | None = None) -> list[tuple[Study, Plan]]:
    """Those that open, newest first."""
    found = []
    for study in map(Study, files.folders(parent or home() / "studies")):
        with suppress(UserError):
            found.append((study, study.plan))
    return sorted(found, key=lambda pair: pair[1].created, reverse=True)
