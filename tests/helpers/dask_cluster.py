"""A real Dask scheduler and its workers, on loopback only and with their dashboards off."""

import json
import os
import subprocess
import sys
import time

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class DaskCluster:
    def __init__(self, folder, workers=2):
        """Its processes work in `folder`, which is also their home, and inherit no settings or secrets."""
        self._folder, self._file, self.workers = folder, folder / "scheduler.json", []
        self.scheduler = self._start("dask_scheduler", "--port", "0")
        for _ in range(workers):
            self.add_worker()

    def add_worker(self):
        self.workers.append(self._start("dask_worker", "--no-nanny", "--nthreads", "1"))

    def _start(self, program, *options):
        command = [sys.executable, "-m", f"distributed.cli.{program}", *_LOOPBACK, "--scheduler-file", self._file]
        environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        environment |= {"HOME": str(self._folder), "TMPDIR": str(self._folder)}
        with (self._folder / "log").open("ab") as log:
            return subprocess.Popen([*command, *options], cwd=self._folder, env=environment, stdout=log, stderr=log)

    def ready(self):
        """Its address, once every worker that is alive has joined."""
        deadline = time.monotonic() + 60
        while (self._folder / "log").read_text().count("Registered to:") < len(self.workers) or not self._is_up():
            assert time.monotonic() < deadline, (self._folder / "log").read_text()
            time.sleep(0.02)
        return json.loads(self._file.read_text())["address"]

    def _is_up(self):
        return self._file.exists() and self._file.read_text().endswith("}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()
