"""Three-channel neural collaborative filtering. The functions here are those of `tcncf.api`."""

from typing import TYPE_CHECKING, Any

from tcncf.core.errors import UserError

if TYPE_CHECKING:
    from tcncf.api import describe, load, recommend, recommender, resume, runs, study, train

__all__ = ["UserError", "describe", "load", "recommend", "recommender", "resume", "runs", "study", "train"]


def __getattr__(name: str) -> Any:
    # On demand, so that importing one module of the package does not import them all.
    if name not in __all__:
        raise AttributeError(f"module 'tcncf' has no attribute {name!r}")
    from tcncf import api

    return getattr(api, name)
