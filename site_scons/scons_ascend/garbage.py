"""Less work for Python's garbage collector, in the processes that are ours."""

import atexit
import gc


def collect_seldom() -> None:
    """Nearly all that a build or a command allocates lives to its end, so looking for garbage is mostly wasted."""
    gc.freeze()
    gc.set_threshold(max(gc.get_threshold()[0], 200_000))
    atexit.register(gc.freeze)
