"""An executor whose workers are those of a Dask cluster. They read the same files as this machine does."""

import logging
import os
import pickle
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from tracelens.build import build_digest
from tracelens.credentials import may_hold_environment_secret
from tracelens.errors import TracelensError
from tracelens.runs.parallel import Threads
from tracelens.text import one_line

T = TypeVar("T")

_CONNECT_WITHIN, _FIRST_WORKER_WITHIN, _ANOTHER_WORKER_WITHIN, _LOOK_EVERY = 3, 5, 60, 2  # seconds
_MOST_TASKS_WAITED_FOR = 1024
_working_folder = Lock()  # a worker's threads share one, and may serve several commands


class Cluster(Threads):
    """An executor that runs tasks on a Dask cluster.

    Dask gives the tasks of a worker that dies to another worker. A local thread waits for each task.
    """

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise TracelensError("--cluster needs Dask; install tracelens with its extra `cluster`") from None
        if not address.strip():
            raise TracelensError("--cluster is empty; give it a value, or leave it out")
        super().__init__(_MOST_TASKS_WAITED_FOR)
        self._name, self._folder = f"the cluster at {address}", str(Path.cwd())
        # Whatever Dask would log of a failure is told in one line instead.
        for noisy in ("distributed", "tornado", "asyncio"):
            logging.getLogger(noisy).setLevel(logging.CRITICAL + 1)
        warnings.filterwarnings("ignore", module="distributed")
        try:
            self._client: Any = Client(address, timeout=_CONNECT_WITHIN, set_as_default=False, name="tracelens")
        except (ValueError, TypeError, RuntimeError) as error:
            raise TracelensError(f"{self._name} cannot be used: {one_line(str(error))}") from None
        except OSError:
            raise TracelensError(f"{self._name} does not answer; is `dask scheduler` running there?") from None
        try:
            self.workers = self._count_workers(_FIRST_WORKER_WITHIN)
        except BaseException:
            self.__exit__()
            raise

    def submit(self, work: Callable[..., T], /, *args: Any, **options: Any) -> Future[T]:
        return super().submit(self._in_a_worker, partial(work, *args, **options))

    def _in_a_worker(self, call: Callable[[], T]) -> T:
        from distributed import KilledWorker

        # Dask would search the arguments for tasks of its own, so it is given only bytes.
        sent = pickle.dumps(call)
        try:
            answer = self._result(self._client.submit(_serve, build_digest(), self._folder, sent, pure=False))
        except TracelensError:
            raise
        except KilledWorker:
            cause = "several workers died on the same runs, perhaps for lack of memory"
            raise TracelensError(f"{self._name}: {cause}") from None
        except (Exception, CancelledError) as error:
            if self._client.status != "running" or isinstance(error, CancelledError | OSError):
                raise TracelensError(f"{self._name} stopped answering") from None
            cure = "install the same tracelens[cluster] for the scheduler and every worker"
            raise TracelensError(f"{self._name} could not do the work ({one_line(str(error))}); {cure}") from None
        # The secrets in this machine's environment are never sent, so only this machine can mask them.
        if may_hold_environment_secret(answer.decode(errors="replace")):
            return call()
        value: T
        value, failure = pickle.loads(answer)
        if failure:
            raise failure
        return value

    def _result(self, task: Any) -> bytes:
        """Dask by itself would wait for ever once the last worker is gone."""
        while True:
            with suppress(TimeoutError):
                return bytes(task.result(timeout=_LOOK_EVERY))
            self._count_workers(_ANOTHER_WORKER_WITHIN)

    def _count_workers(self, patience: float) -> int:
        deadline = time.monotonic() + patience
        while not (workers := len(self._client.nthreads())):
            if time.monotonic() > deadline:
                raise TracelensError(f"{self._name} has no workers; start some with `dask worker`")
            time.sleep(0.1)
        return workers

    def __exit__(self, *_: object) -> None:
        """The cluster goes on running, and drops what is left of this command's work."""
        super().__exit__()
        with suppress(OSError):
            self._client.close(timeout=_CONNECT_WITHIN)


def _serve(build: str, folder: str, call: bytes) -> bytes:
    if build != build_digest():
        cure = "install the same there, and restart the worker"
        raise TracelensError(f"a worker has another build of tracelens, or other reader plugins; {cure}")
    if not os.access(folder, os.X_OK):
        raise TracelensError(f"a worker does not have the folder {folder}; it needs the same files at the same paths")
    with _working_folder, chdir(folder):
        try:
            return pickle.dumps((pickle.loads(call)(), None))
        except Exception as error:
            return pickle.dumps((None, error))
