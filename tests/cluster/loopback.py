"""A real `dask scheduler` and its `dask worker` processes, on 127.0.0.1 alone."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack

from distributed import Client

from tests.studies import ROOT


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class LoopbackCluster(ExitStack):
    def __init__(self, directory):
        super().__init__()
        self.directory, self.workers = directory, {}
        file = directory / "scheduler.json"
        self.scheduler = self._start_process("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, *names, source_root=ROOT):
        options = ["--no-nanny", "--nthreads", "1", "--preload", ROOT / "tests" / "cluster" / "message_recorder.py"]
        for name in names:
            log_path = str(self.directory / name)
            self.workers[name] = self._start_process(
                "worker", self.address, *options, MESSAGE_LOG=log_path, PYTHONPATH=str(source_root)
            )
        self._wait_for_workers()

    def kill(self, name):
        process = self.workers.pop(name)
        process.kill()
        process.wait()
        self._wait_for_workers()

    def read_received_bytes(self, name):
        return (self.directory / name).read_bytes()

    def clear_received_bytes(self):
        for name in self.workers:
            (self.directory / name).write_bytes(b"")

    def _wait_for_workers(self):
        with Client(self.address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == len(self.workers))

    def _start_process(self, *arguments, **environment):
        host_options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *host_options]
        base_environment = {**os.environ, "PYTHONPATH": str(ROOT), "DASK_TEMPORARY_DIRECTORY": str(self.directory)}
        process = self.enter_context(subprocess.Popen(command, cwd=self.directory, env=base_environment | environment))
        self.callback(process.kill)
        return process
