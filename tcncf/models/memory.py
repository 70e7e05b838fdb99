"""Computing a value once for as long as the weights stay the same: a training step, or a whole evaluation."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, cast

# For each object and method: the arguments of its latest call, and the result.
Memory = dict[tuple[object, str], tuple[tuple[Any, ...], Any]]

_memory: ContextVar[Memory | None] = ContextVar("memory", default=None)


@contextmanager
def remembering(memory: Memory) -> Iterator[None]:
    token = _memory.set(memory)
    try:
        yield
    finally:
        _memory.reset(token)


def remembered[Method: Callable[..., Any]](method: Method) -> Method:
    """Called again with the very same arguments while the weights are unchanged, the method returns its last result."""

    @wraps(method)
    def recall(self: object, *arguments: Any) -> Any:
        memory = _memory.get()
        if memory is None:
            return method(self, *arguments)
        key = (self, method.__name__)
        latest = memory.get(key)
        if latest is None or not _are_the_same(latest[0], arguments):
            latest = memory[key] = (arguments, method(self, *arguments))
        return latest[1]

    return cast(Method, recall)


def _are_the_same(earlier: tuple[Any, ...], now: tuple[Any, ...]) -> bool:
    return len(earlier) == len(now) and all(map(operator.is_, earlier, now, strict=True))
