"""Users' own components. Code is loaded only where whoever starts the program names it, never from stored files."""

import linecache
import sys
import threading
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from tcncf.core.errors import UserError
from tcncf.core.registry import Component

_MODULE_PREFIX = "tcncf_plugin_"


class Plugin(NamedTuple):
    """A file as it was when it was loaded. Workers get this text, so an edit cannot reach a study halfway."""

    path: str
    source: str


_loaded: dict[str, Plugin] = {}
_loading = threading.RLock()


def load_plugin(file: str | Path) -> None:
    """Run a Python file that registers components."""
    path = Path(file).expanduser().resolve()
    try:
        source = path.read_text("utf-8-sig")
    except OSError as error:
        raise UserError(f"The plug-in {file} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"The plug-in {file} is not Python text in UTF-8.") from error
    load_source(Plugin(str(path), source))


def load_source(plugin: Plugin) -> None:
    name = _MODULE_PREFIX + plugin.path.replace(".", "_")
    with _loading:
        if _loaded.get(name) == plugin:
            return
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = plugin.path
        # So that a traceback shows its lines on a machine that does not have the file.
        linecache.cache[plugin.path] = (len(plugin.source), None, plugin.source.splitlines(True), plugin.path)
        try:
            with redirect_stdout(sys.stderr):  # standard output may be a JSON document
                exec(compile(plugin.source, plugin.path, "exec"), vars(module))
        except Exception as error:
            place = _place_in(error, [plugin]) or Path(plugin.path).name
            raise UserError(f"The plug-in {place} could not be loaded ({type(error).__name__}: {error}).") from error
        _loaded[name] = plugin


def loaded() -> list[Plugin]:
    return list(_loaded.values())


def file_of(component: Component) -> Plugin | None:
    """None for a built-in component, and for one defined in a notebook or a script."""
    return _loaded.get(component.module)


def place_of_fault(error: BaseException) -> str | None:
    """The last line of a plug-in that the error passed through."""
    return _place_in(error, loaded())


def _place_in(error: BaseException, plugins: list[Plugin]) -> str | None:
    paths = {plugin.path for plugin in plugins}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in paths]
    return f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}," if frames else None
