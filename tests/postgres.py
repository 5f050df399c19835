"""A throw-away PostgreSQL server for the tests that need a real one."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

PASSWORD = "s3cret @:/%"
PASSWORD_VARIABLE = "WARDHOUSE_PASSWORD_127_0_0_1"


def connect_as_owner(url):
    return psycopg.connect(url, password=PASSWORD, autocommit=True)


@pytest.fixture(scope="session")
def postgres_url():
    """The URL, without its password, of an empty database that the role `analyst` owns."""
    installed = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
    if not (initdb := next(filter(None, installed), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL's server is not installed")
    user = "postgres" if os.geteuid() == 0 else None  # the server will not run as root
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    with tempfile.TemporaryDirectory() as directory:  # pytest's own directories are closed to other users
        if user:
            shutil.chown(directory, user)

        def run_program(program, *arguments):
            command = [Path(initdb).with_name(program), *arguments]
            subprocess.run(command, user=user, cwd=directory, check=True, stdout=subprocess.DEVNULL)

        run_program(
            "initdb",
            "-D",
            "data",
            "-U",
            "postgres",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
            "--auth-local=trust",
            "--auth-host=scram-sha-256",
        )
        options = f"-h 127.0.0.1 -p {port} -k {directory} -c fsync=off -c timezone=UTC"
        run_program("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")
        try:
            setup = [f"create role analyst login password '{PASSWORD}'", "create database registry owner analyst"]
            run_program(
                "psql", "-X", "-h", directory, "-p", port, "-U", "postgres", *(f"--command={sql}" for sql in setup)
            )
            yield f"postgresql://analyst@127.0.0.1:{port}/registry"
        finally:
            run_program("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")
