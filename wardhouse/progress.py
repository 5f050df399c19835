"""Progress on standard error: a spinner in a terminal, and a line for each step in a log."""

import sys
from contextlib import ExitStack
from typing import Any


class Progress(ExitStack):
    _spinner: Any = None
    _last_step = ""

    def show_message(self, message: str) -> None:
        if not sys.stderr.isatty():
            step = message.partition(" (")[0]
            if step != self._last_step:
                print(message, file=sys.stderr, flush=True)
            self._last_step = step
            return
        from rich.console import Console
        from rich.text import Text

        self._spinner = self._spinner or self.enter_context(Console(stderr=True).status(""))
        self._spinner.update(Text(message))
