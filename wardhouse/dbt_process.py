"""dbt, as a process that ends with the command that started it, however that is killed.

The first argument is that command's process id, and the others are dbt's.
"""

import gc
import os
import sys
import threading
import time
from contextlib import suppress

import psutil

_POLL_INTERVAL_SECONDS = 0.1


def _exit_with_parent(parent_pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_POLL_INTERVAL_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, args=[int(sys.argv.pop(1))], daemon=True).start()
    gc.set_threshold(200_000)  # dbt makes many objects and few cycles; the default spends seconds collecting
    from dbt.cli.main import cli

    cli()
