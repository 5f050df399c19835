"""The ways in which a command stops, each with an exit status that a scheduler can act on."""

import errno
import os
from enum import IntEnum

from ingest.errors import InputError, NewerFormatError

# DuckDB, polars and dbt report a failed write only as text.
_DISK_FULL_MESSAGES = (
    *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)),
    "There is not enough space on the disk",  # Windows
    "max_temp_directory_size",  # DuckDB's limit on spilling, which is the free space
)


class ExitStatus(IntEnum):
    SYSTEM_ERROR = 1  # such as a full disk; 2 is a mistake on the command line
    BAD_INPUT = 3
    BUILD_FAILED = 4
    LIMIT_BREACHED = 5
    BUSY = 6
    NEWER_FORMAT = 7


class CommandError(Exception):
    def __init__(self, status: ExitStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


def is_disk_full_message(text: str) -> bool:
    return any(message in text for message in _DISK_FULL_MESSAGES)


def is_disk_full(error: BaseException | None) -> bool:
    """Return whether a full disk caused `error`, whichever exceptions have since wrapped it."""
    return error is not None and (is_disk_full_message(str(error)) or is_disk_full(error.__context__))


def get_exit_status(error: Exception) -> ExitStatus:
    if is_disk_full(error):
        return ExitStatus.SYSTEM_ERROR
    if isinstance(error, CommandError):
        return error.status
    if isinstance(error, NewerFormatError):
        return ExitStatus.NEWER_FORMAT
    return ExitStatus.BAD_INPUT if isinstance(error, InputError) else ExitStatus.SYSTEM_ERROR
