"""Gives numba a writable cache when the installation is read-only."""

import atexit
import os
import shutil
import stat
import tempfile
from contextlib import suppress
from importlib.resources import files
from pathlib import Path


def configure_numba_cache() -> None:
    """Set NUMBA_CACHE_DIR if numba cannot cache beside the sources. Call this before numba is imported.

    numba would try the home directory next, which a service account or a container often lacks, and then raise.
    """
    if "NUMBA_CACHE_DIR" in os.environ:
        return
    try:
        source_cache = Path(str(files("py_models")), "__pycache__")
        source_cache.mkdir(exist_ok=True)
        tempfile.TemporaryFile(dir=source_cache).close()
    except OSError:
        with suppress(OSError):  # commands that compile nothing must run without a temporary directory
            os.environ["NUMBA_CACHE_DIR"] = _create_private_cache_directory()


def _create_private_cache_directory() -> str:
    """numba unpickles its cache, so a directory that another account can write is never used."""
    user_id = os.getuid() if os.name == "posix" else 0  # on Windows, the temporary directory is the user's own
    directory = Path(tempfile.gettempdir(), f"wardhouse-numba-{user_id}")
    with suppress(FileExistsError):
        directory.mkdir(mode=0o700)
    status = directory.lstat()
    if os.name != "posix" or (status.st_uid, status.st_mode) == (user_id, stat.S_IFDIR | 0o700):
        return str(directory)
    single_use_directory = tempfile.mkdtemp(prefix="wardhouse-numba-")
    atexit.register(shutil.rmtree, single_use_directory, ignore_errors=True)
    return single_use_directory
