"""A study's trials and runs on a Dask cluster. The workers share no disk with the client, so files travel as bytes."""

import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tcncf.core import files, plugins
from tcncf.core.errors import UserError, option
from tcncf.studies.executors import Process
from tcncf.studies.search import Trial
from tcncf.studies.study import Plan
from tcncf.studies.tuning import Order
from tcncf.training.fingerprint import can_travel, package_fingerprint
from tcncf.workspace import datasets
from tcncf.workspace.store import Run

Files = dict[str, bytes]

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 60
INSTALL = 'pip install ".[cluster]"'

_of_thread = threading.local()


class RemoteSlot:
    """Room for one job on the cluster. If its worker dies, the scheduler gives the job to another."""

    def __init__(self, client: Any, data: Any) -> None:
        self.client = client
        self.data = data

    def execute(self, run: Run, inputs: Path) -> None:
        with run.locked():
            try:
                results = self._call(_train, _pack([run.folder / "run.json", run.checkpoint]), inputs)
            except Exception as error:
                if self.client.status == "running":
                    run.save(run.record.model_copy(update={"outcome": "failed", "message": _explain(error)}))
                return
            # The record goes last: it is what says that the run has finished.
            _unpack(dict(sorted(results.items(), key=lambda file: file[0] == "run.json")), run.folder)
            run.checkpoint.unlink(missing_ok=True)

    def attempt(self, order: Order, data_folder: Path, inputs: Path) -> Trial:
        try:
            return Trial.model_validate_json(self._call(_attempt, (data_folder.name, order.model_dump_json()), inputs))
        except Exception as error:
            return order.trial.model_copy(update={"message": _explain(error)})

    def close(self) -> None:
        self.client.close()

    def _call(self, function: Any, job: Any, inputs: Path) -> Any:
        study_id = inputs.parent.name
        return self.client.submit(function, job, self.data, study_id, plugins.loaded(), pure=False).result()


@contextmanager
def connect(address: str, plan: Plan) -> Iterator[list[RemoteSlot]]:
    check_can_travel(plan)
    try:
        from distributed import Client
    except ImportError:
        raise UserError(f"A scheduler needs Dask; in the checkout, run: {INSTALL}") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}.") from error
    with client:
        _check_scheduler(client)
        try:
            client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError as error:
            raise UserError(f"The Dask scheduler at {address} has no workers.") from error
        _check_workers(client)
        # A task rather than scattered data, so that the scheduler can make it again after a loss.
        data: Any = client.submit(dict, _pack(datasets.folder_of(plan.data_key).glob("[!.]*")))
        yield [RemoteSlot(client, data) for _ in range(sum(client.nthreads().values()))]


def check_can_travel(plan: Plan) -> None:
    for settings in plan.settings_to_train:
        if not can_travel(settings):
            raise UserError(
                f"{settings.model} uses code that is defined in this notebook or script, which cannot be sent to Dask; "
                f"move it to a file and load that with tcncf.load_plugin, or leave out {option('scheduler')}."
            )


def _check_scheduler(client: Any) -> None:
    """The scheduler trains nothing, but it imports the functions that it hands on."""
    try:
        client.run_on_scheduler(package_fingerprint)
    except ImportError as error:
        raise UserError(f"The Dask scheduler needs TCNCF too ({error}); in a checkout there, run: {INSTALL}") from None


def _check_workers(client: Any) -> None:
    try:
        theirs = client.run(package_fingerprint)
    except ImportError as error:
        raise UserError(f"Every Dask worker needs TCNCF ({error}); in a checkout there, run: {INSTALL}") from None
    for worker, fingerprint in theirs.items():
        if fingerprint != package_fingerprint():
            raise UserError(f"The Dask worker at {worker} has other training code than this copy; install the same.")


def _explain(error: Exception) -> str:
    return f"The cluster could not train it ({type(error).__name__}: {error})."


# The rest runs on a Dask worker.


def _train(sent: Files, data: Files, study_id: str, sources: list[plugins.Plugin]) -> Files:
    runs = _workspace() / "runs"
    runs.mkdir(parents=True, exist_ok=True)
    run = Run(Path(tempfile.mkdtemp(dir=runs)))
    try:
        _unpack(sent, run.folder)
        _keep_data(data, run.data_folder)
        _process(sources).execute(run, _workspace() / "inputs" / study_id)
        return _pack([run.folder / "run.json", run.weights, run.ranks_file])
    finally:
        shutil.rmtree(run.folder)


def _attempt(job: tuple[str, str], data: Files, study_id: str, sources: list[plugins.Plugin]) -> str:
    data_key, order = job
    data_folder = _workspace() / "data" / data_key
    _keep_data(data, data_folder)
    trial = _process(sources).attempt(Order.model_validate_json(order), data_folder, _workspace() / "inputs" / study_id)
    return trial.model_dump_json()


def _process(sources: list[plugins.Plugin]) -> Process:
    """Each of Dask's threads trains in a process of its own, since threads would share torch's random numbers."""
    for source in sources:
        plugins.load_source(source)
    if not hasattr(_of_thread, "process"):
        _of_thread.process = Process(niceness=0)
    return _of_thread.process


def _workspace() -> Path:
    from distributed import get_worker

    return Path(get_worker().local_directory).absolute() / "tcncf"


def _keep_data(data: Files, folder: Path) -> None:
    if not folder.is_dir():
        with files.new_folder(folder) as draft:
            _unpack(data, draft)


def _pack(paths: Iterable[Path]) -> Files:
    return {path.name: path.read_bytes() for path in paths if path.exists()}


def _unpack(packed: Files, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in packed.items():
        files.write(folder / Path(name).name, content)
