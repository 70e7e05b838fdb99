"""A fingerprint of the code behind a run, so that a study never reuses results from code that has since changed."""

import hashlib
import inspect
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from tcncf.core import plugins, resolving
from tcncf.core.settings import Settings

_PACKAGE = Path(__file__).parents[1]
# All that lies between a stored data set and a run's ranks. Pages, charts and readers do not.
TRAINING_CODE = (
    "data/attributes.py",
    "data/content.py",
    "data/history.py",
    "data/split.py",
    "data/splits/*.py",
    "data/training_data.py",
    "data/trends.py",
    "models/**/*.py",
    "training/**/*.py",
    "evaluation/measuring.py",
    "evaluation/metrics/ndcg.py",  # it chooses the best epoch
    "evaluation/ranks.py",
)
# Python keeps these in a class. They change when it moves to another line, or when its annotations are first read.
_BOOKKEEPING = ("__firstlineno__", "__annotate_func__", "__annotations_cache__")


def code_fingerprint(settings: Settings) -> str:
    digest = hashlib.sha256(package_fingerprint().encode())
    for component in resolving.components_of(settings):
        if plugin := plugins.file_of(component):
            digest.update(plugin.source.encode())
        elif not component.is_built_in:
            digest.update("\n".join(_described(component.build, component.module, set())).encode())
    return digest.hexdigest()[:16]


def can_travel(settings: Settings) -> bool:
    """Whether another process can be given this run's code. What a notebook or a script defines stays where it is."""
    return all(part.is_built_in or plugins.file_of(part) for part in resolving.components_of(settings))


def package_fingerprint() -> str:
    """Read afresh each time: a study's workers import the files as they are now, however long the app has run."""
    paths = sorted(path for pattern in TRAINING_CODE for path in _PACKAGE.glob(pattern))
    return hashlib.sha256("".join(path.read_text("utf-8") for path in paths).encode()).hexdigest()


def _described(thing: Any, module: str, seen: set[int]) -> Iterator[str]:
    """A cell has no file, so this reads its compiled code, and the module's functions and constants that it uses."""
    if isinstance(thing, bool | int | float | str | None):
        yield repr(thing)
        return
    if id(thing) in seen:
        return
    seen.add(id(thing))
    for part in _parts_of(thing, module):
        yield from _described(part, module, seen)


def _parts_of(thing: Any, module: str) -> list[Any]:
    if isinstance(thing, list | tuple):
        return list(thing)
    if isinstance(thing, dict):
        return [*thing, *thing.values()]
    if isinstance(thing, CodeType):
        return [thing.co_code.hex(), *thing.co_names, *thing.co_consts]
    if isinstance(thing, FunctionType):
        function = inspect.unwrap(thing)
        if function.__module__ != module:
            return []
        used = [function.__globals__.get(name) for name in _names_in(function.__code__)]
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        return [function.__code__, function.__defaults__, *used, *enclosed]
    if isinstance(thing, type) and thing.__module__ == module:
        members = [member for name, member in vars(thing).items() if name not in _BOOKKEEPING]
        return [*thing.__bases__, *members]
    return []


def _names_in(code: CodeType) -> list[str]:
    inner = [name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names_in(constant)]
    return [*code.co_names, *inner]
