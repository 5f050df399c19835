"""Atomic file replacement, and the permissions that the new file takes from the old."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_STAGING_PREFIX = ".partial-"


@contextmanager
def stage_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, which replaces `path` in one rename if the block succeeds.

    A symbolic link at `path` is followed. The staged file is on the target's volume, in an owner-only directory.
    """
    target = path.resolve()
    prefix = f"{_STAGING_PREFIX}{target.name}-"
    for sibling in target.parent.iterdir():
        if sibling.name.startswith(prefix):  # left by a killed process
            shutil.rmtree(sibling, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=target.parent) as staging_directory:
        staged = Path(staging_directory, target.name)
        yield staged
        with explain_sharing_violation(path):
            staged.replace(target)


def write_text_atomically(path: Path, text: str) -> None:
    with stage_file(path) as staged:
        staged.write_text(text, encoding="utf-8")
        sync_file(staged)


def sync_file(path: Path) -> None:
    """Flush `path` to disk. A network volume may report that it is full only now."""
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())


def inherit_permissions(path: Path, reference: Path) -> None:
    """Give `path` the mode, group and ACL of `reference`, or make it owner-only if `reference` does not exist."""
    if not reference.exists():
        path.chmod(0o600)
        return
    current, expected = path.stat(), reference.stat()
    owner_id = expected.st_uid if current.st_uid == 0 else current.st_uid  # only root can give a file away
    if (owner_id, expected.st_gid) != (current.st_uid, current.st_gid):
        try:
            os.chown(path, owner_id, expected.st_gid)
        except PermissionError:
            if (expected.st_mode & stat.S_IRWXG) >> 3 != expected.st_mode & stat.S_IRWXO:  # the group affects access
                raise PermissionError(
                    f"Cannot keep the group of {reference} (gid {expected.st_gid}), because this account is not a "
                    "member of it. Add the account to the group, or change the file's group."
                ) from None
    shutil.copystat(reference, path)  # unlike chmod, it copies the extended attribute that holds a POSIX ACL
    os.utime(path, ns=(current.st_atime_ns, current.st_mtime_ns))


@contextmanager
def explain_sharing_violation(path: Path) -> Iterator[None]:
    """Windows refuses to replace or delete a file that another process has open, and reports only 'Access denied'."""
    try:
        yield
    except PermissionError as error:
        raise PermissionError(
            f"Cannot replace {path} ({error.strerror}), so it is unchanged. Check its permissions. On Windows, close "
            "every program that has it open, such as a BI tool or a notebook, and run the command again."
        ) from None
