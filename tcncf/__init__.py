"""Three-channel neural collaborative filtering. The names here are those of `tcncf.api`."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from tcncf.core.errors import UserError as UserError

if TYPE_CHECKING:
    from tcncf.api import *


def __getattr__(name: str) -> Any:
    # On demand, so that importing one module of the package does not import them all.
    if name.startswith("_") or find_spec(f"tcncf.{name}"):
        raise AttributeError(f"module 'tcncf' has no attribute {name!r}")
    return getattr(import_module("tcncf.api"), name)


def __dir__() -> list[str]:
    return [name for name in dir(import_module("tcncf.api")) if not name.startswith("_")]
