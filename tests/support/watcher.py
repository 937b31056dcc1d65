"""A running 'scons-ascend watch', and what it prints."""

import queue
import sys
import threading
from contextlib import suppress
from pathlib import Path

PATIENCE = 60


class Watcher:
    def __init__(self, project, words):
        self.process = project.start(sys.executable, "-m", "scons_ascend.cli.main", "watch", *words)
        self._lines = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put("")

    def next_build(self):
        """All that is printed up to the end of the next build, or of the command."""
        text = ""
        while line := self._lines.get(timeout=PATIENCE):
            text += line
            if "waiting for a change" in line:
                break
        return text

    def members(self):
        """The live processes of the command's session."""
        found = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                state, _, _, session = stat.read_text().rpartition(")")[2].split()[:4]
                if int(session) == self.process.pid and state != "Z":
                    found.append(int(stat.parent.name))
        return found
