"""The questions that a model can be asked, one to a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from tcncf.core import registry
from tcncf.core.settings import Settings
from tcncf.data.dataset import Dataset
from tcncf.data.split import Split


@dataclass(frozen=True)
class _Contents:
    """A data set as a cache's key: two copies of the same contents are one."""

    key: str
    new_items: str
    source: Dataset = field(compare=False)


def question_of(settings: Mapping[str, Any]) -> Settings:
    """The name of the split and its own settings, with their defaults. Runs that share them are tested alike."""
    name = settings.get("split", "last")
    declared = registry.get("split", name).settings
    values = {setting.name: setting.parse(settings.get(setting.name, setting.default)) for setting in declared}
    return Settings({"split": name, **values})


def split_of(source: Dataset, settings: Mapping[str, Any] | None = None) -> Split:
    """`settings` are a run's, or only those of the question, such as {"split": "future"}."""
    contents = _Contents(source.key, source.new_items.as_text, source)
    return _split(contents, question_of(settings or {}))


@lru_cache(maxsize=3)
def _split(contents: _Contents, question: Settings) -> Split:
    return registry.get("split", question.split).build(contents.source, question)
