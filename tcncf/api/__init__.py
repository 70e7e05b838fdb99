"""The one door for Python callers, the command line and the pages. Each file's `__all__` says what it offers."""

from tcncf.api.comparing import *
from tcncf.api.datasets import *
from tcncf.api.figures import *
from tcncf.api.findings import *
from tcncf.api.lists import *
from tcncf.api.mapping import *
from tcncf.api.parts import *
from tcncf.api.questions import *
from tcncf.api.storage import *
from tcncf.api.training import *
from tcncf.api.watching import *
