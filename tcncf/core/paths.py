"""Where the app's own files lie, and where the user's are stored."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parents[1]
# A wheel carries app.py, pages/ and assets/ inside the package; a checkout has them beside it.
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = APP_FOLDER / "assets"


def home() -> Path:
    return Path(os.environ.get("TCNCF_HOME") or platformdirs.user_data_dir("tcncf")).expanduser()
