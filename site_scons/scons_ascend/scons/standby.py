"""A SCons process that does its imports at once, and builds when it is told to. ``scons-ascend watch`` starts it.

Its arguments are a socket's descriptor and then those of SCons. A byte on the socket starts the build, and what the
build looked at goes back on it as JSON. If the socket closes first, the process ends.
"""

from __future__ import annotations

import importlib
import json
import os
import signal
import socket
import sys
import time
from contextlib import suppress

from scons_ascend import PACKAGE

#: With what they import, these are all of our modules that the rebuild of a kernel needs. A test checks that.
_MODULES = (
    "SCons.Script",
    "scons_ascend.scons.tool",
    "scons_ascend.scons.inputs",
    "scons_ascend.scons.scheduler",
    "scons_ascend.scons.step_nodes",
    "scons_ascend.engine.services",
    "scons_ascend.manifest.reader",
    "scons_ascend.manifest.schema",
    "scons_ascend.rules.kernel.planner",
    "scons_ascend.rules.kernel.image_check",
)


def main() -> None:
    _, descriptor, *scons_arguments = sys.argv
    # Some of SCons' modules read the arguments while they are imported.
    sys.argv = ["scons", *scons_arguments]
    # 'python -m' puts the current folder here, and 'scons' does not.
    if sys.path[0] == os.getcwd():
        del sys.path[0]
    imported_at = time.time_ns()
    for name in _MODULES:
        importlib.import_module(name)

    watcher = socket.socket(fileno=int(descriptor))
    if not watcher.recv(1, socket.MSG_PEEK):
        return
    if _code_has_changed_since(imported_at):
        # Old code must not leave records in the name of the new. The byte is still there for the next program.
        os.execv(sys.executable, sys.orig_argv)
    watcher.recv(1)
    watcher.set_inheritable(False)
    # The watcher has held back the signals that end it. Ctrl-C would have ended the imports with a traceback.
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
    _build(watcher)


def _build(watcher: socket.socket) -> None:
    from SCons.Script import main as run_scons

    from scons_ascend.scons.inputs import looked_at

    root = os.getcwd()
    try:
        run_scons()
    finally:
        with suppress(BrokenPipeError, KeyboardInterrupt):
            watcher.sendall(json.dumps(looked_at(root)).encode())
            # A process that a script has forked may still hold the socket open.
            watcher.shutdown(socket.SHUT_WR)


def _code_has_changed_since(moment: int) -> bool:
    for module in sys.modules.values():
        file = getattr(module, "__file__", None) or ""
        if not file.startswith(PACKAGE):
            continue
        if not os.path.exists(file) or moment <= os.stat(file).st_ctime_ns <= time.time_ns():
            return True
    return False


if __name__ == "__main__":
    main()
