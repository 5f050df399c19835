"""Preloaded by the tests' workers: it keeps every message that reaches them, in the file that MESSAGE_LOG names."""

import os
from pathlib import Path

from distributed.comm import tcp


def dask_setup(worker):
    decode = tcp.from_frames

    def record_and_decode(frames, **options):
        with Path(os.environ["MESSAGE_LOG"]).open("ab") as log_file:
            log_file.writelines(frames)
        return decode(frames, **options)

    tcp.from_frames = record_and_decode
