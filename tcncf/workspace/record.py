"""What a run's run.json holds."""

from datetime import UTC, datetime
from functools import lru_cache
from importlib.metadata import version
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, Field, field_validator

from tcncf.core import files
from tcncf.core.progress import Epoch
from tcncf.core.settings import Settings
from tcncf.workspace import migration

FORMAT = 2
HAS_DIVERGED = "Training diverged"
# Every system can show the times between these in its own zone.
_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)
_LATEST = datetime(3000, 1, 1, tzinfo=UTC)
_IN_EVERY_TEST = {"users", "hr@10", "hr@10_margin", "ndcg@10", "ndcg@10_margin", "mrr", "mrr_margin"}


class Record(BaseModel):
    format: int = FORMAT
    version: str = Field(default_factory=lambda: version("tcncf"))
    created: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC), gt=_EARLIEST, lt=_LATEST)
    name: str
    data_key: str = Field(pattern="^[0-9a-f]{16}$")
    data_name: str
    settings: Settings
    owner: str = ""
    outcome: Literal["stopped", "finished", "failed"] | None = None
    message: str = ""
    # What was asked for and could not be applied, and anything else to know when reading the results.
    notes: list[str] = []
    # Whether the model was tested on its training interactions alone, as format 1's classical models were.
    reads_training_only: bool = False
    hardware: str = ""
    prepare_seconds: float = 0
    prepare_busy_seconds: float = 0
    history: list[Epoch] = []
    best_epoch: int = 0
    # HR@10 and NDCG@10 of popularity on validation: the reference line of the live curves.
    popularity: tuple[float, float] | None = None
    test: dict[str, dict[str, float]] | None = None
    reach: dict[str, float] | None = None

    @field_validator("settings")
    @classmethod
    def _check_settings(cls, settings: Settings) -> Settings:
        if not isinstance(settings.get("split"), str) or not isinstance(settings.get("threads"), int):
            raise ValueError("the settings lack those that every run has")
        return settings

    @field_validator("test")
    @classmethod
    def _check_test(cls, test: dict[str, dict[str, float]] | None) -> dict[str, dict[str, float]] | None:
        if test is None:
            return None
        if "full" not in test or not all(figures.keys() >= _IN_EVERY_TEST for figures in test.values()):
            raise ValueError("the test lacks some of its figures")
        return test

    @property
    def split_key(self) -> tuple[Any, ...]:
        """Runs are tested on the same items, against the same negatives, where this is equal."""
        return self.data_key, self.settings["split"], self.settings.get("cut"), self.settings.get("split_seed")

    @property
    def has_diverged(self) -> bool:
        return self.message.startswith(HAS_DIVERGED)

    @property
    def busy_seconds(self) -> float:
        return self.prepare_busy_seconds + sum(epoch.busy_seconds for epoch in self.history)

    @property
    def train_seconds(self) -> float:
        return self.prepare_seconds + sum(epoch.seconds for epoch in self.history)


@lru_cache(maxsize=2000)
def parsed(run_id: str, content: bytes) -> Record:
    """Cached, since pages read every run's record on every click and few have changed."""
    stored = migration.record(files.parse_versioned(run_id, content, FORMAT))
    return Record.model_validate(stored | {"format": FORMAT})
