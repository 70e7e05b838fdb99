"""A study's runs on a Dask cluster. The workers share no disk with the client, so files travel as bytes."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tcncf.core import files, plugins
from tcncf.core.errors import UserError
from tcncf.workspace import datasets
from tcncf.workspace.store import Run

Files = dict[str, bytes]


class RemoteSlot:
    """Room for one run on the cluster. If its worker dies, the scheduler gives the run to another."""

    def __init__(self, client: Any, data: Any) -> None:
        self.client, self.data = client, data

    def execute(self, run: Run, inputs: Path) -> None:
        with run.locked():
            sent = _pack([run.folder / "run.json", run.checkpoint])
            try:
                task = self.client.submit(_train, self.data, sent, inputs.parent.name, plugins.loaded(), pure=False)
                results = task.result()
            except Exception as error:
                if self.client.status == "running":
                    message = f"The cluster could not train it ({type(error).__name__}: {error})."
                    run.save(run.record.model_copy(update={"outcome": "failed", "message": message}))
                return
            # The record goes last: it is what says that the run has finished.
            _unpack(dict(sorted(results.items(), key=lambda file: file[0] == "run.json")), run.folder)
            run.checkpoint.unlink(missing_ok=True)

    def close(self) -> None:
        self.client.close()


@contextmanager
def connect(address: str, data_key: str) -> Iterator[list[RemoteSlot]]:
    try:
        from distributed import Client
    except ImportError:
        raise UserError('A scheduler needs Dask; in the checkout, run: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}.") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError as error:
            raise UserError(f"The Dask scheduler at {address} has no workers.") from error
        # A task rather than scattered data, so that the scheduler can make it again after a loss.
        data: Any = client.submit(dict, _pack(datasets.folder_of(data_key).glob("[!.]*")))
        yield [RemoteSlot(client, data) for _ in range(sum(client.nthreads().values()))]


def _train(data: Files, sent: Files, study_id: str, sources: list[plugins.Plugin]) -> Files:
    from distributed import get_worker

    from tcncf.workspace import runner

    for source in sources:
        plugins.load_source(source)
    root = Path(get_worker().local_directory) / "tcncf"
    (root / "runs").mkdir(parents=True, exist_ok=True)
    run = Run(Path(tempfile.mkdtemp(dir=root / "runs")))
    try:
        _unpack(sent, run.folder)
        if not run.data_folder.is_dir():
            with files.new_folder(run.data_folder) as draft:
                _unpack(data, draft)
        with suppress(UserError):  # its record says why
            runner.execute(run, inputs=root / "inputs" / study_id)
        return _pack([run.folder / "run.json", run.weights, run.ranks_file])
    finally:
        shutil.rmtree(run.folder)


def _pack(paths: Iterable[Path]) -> Files:
    return {path.name: path.read_bytes() for path in paths if path.exists()}


def _unpack(packed: Files, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in packed.items():
        files.write(folder / Path(name).name, content)
