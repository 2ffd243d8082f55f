"""A line on a terminal that says what a long run is doing, and leaves no trace."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

PATIENCE_S = 1.0
_REDRAW_S = 0.2
_WIDTH = 59


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Gives a function to call with each stage of the work."""
    stages = ["reading files"]
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield stages.append
        return

    import threading

    done, start = threading.Event(), time.monotonic()

    def draw() -> None:
        if done.wait(PATIENCE_S):
            return
        while not done.is_set():
            _overwrite(f"schedlint: {stages[-1]} ({time.monotonic() - start:.0f} s)")
            done.wait(_REDRAW_S)
        _overwrite("")

    drawer = threading.Thread(target=draw, daemon=True)
    drawer.start()
    try:
        yield stages.append
    finally:
        done.set()
        drawer.join()


def _overwrite(text: str) -> None:
    print(text.ljust(_WIDTH), end="\r", file=sys.stderr, flush=True)
