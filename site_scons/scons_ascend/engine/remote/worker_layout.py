"""Where our files lie on a worker.

A root is a folder that portable paths name by a placeholder, such as <project>. The worker has its own <cann>.
Each other root becomes a folder in the input root.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable

#: The one folder in the input root. An output that holds this name depends on the worker's paths.
TOP = "scons-ascend-input"
#: The name of the root that holds the step's outputs.
OUTPUT_ROOT = "output"


def is_sent(portable_path: str) -> bool:
    """Tell whether a file goes to the worker. The worker has its own toolkit and system."""
    return not portable_path.startswith(("/", "<cann>"))


def is_define(argument: str) -> bool:
    """A define is the user's text. It stays as it is, even where it looks like a path or a placeholder."""
    return argument.startswith("-D")


class WorkerLayout:
    def __init__(self, root_names: Iterable[str], paths: Iterable[str]) -> None:
        """``paths`` are the portable paths that have to fit in the input root."""
        self.root_names = sorted({*root_names, "project", OUTPUT_ROOT})
        any_name = "|".join(map(re.escape, self.root_names))
        self._placeholder = re.compile(f"<(?P<name>{any_name})>")

        # A path such as <project>/../common/a.h must stay inside the input root. So each root lies
        # one folder deeper for each '..' that a path in it starts with.
        depths = dict.fromkeys(self.root_names, 0)
        for path in paths:
            if ".." in path and is_sent(path):
                name, rest = self._split(path)
                depth = os.path.normpath(f"./{rest}").split("/").count("..")
                depths[name] = max(depths[name], depth)
        #: The folder of each root that is sent, from TOP.
        self.folders: dict[str, str] = {}
        for name, depth in depths.items():
            if name != "cann":
                self.folders[name] = name + "/_" * depth

    def path_in_input_root(self, portable_path: str) -> str:
        name, rest = self._split(portable_path)
        return f"{TOP}/{self.folders[name]}/{rest}".rstrip("/")

    def shell_variable(self, root_name: str) -> str:
        """Name the variable that holds a root's absolute path in the worker's script."""
        return f"root{self.root_names.index(root_name)}"

    def quote(self, portable_text: str) -> str:
        """Quote some text for the worker's shell. Each placeholder becomes its root's variable."""
        quoted = ""
        rest = portable_text
        while match := self._placeholder.search(rest):
            if before := rest[: match.start()]:
                quoted += shlex.quote(before)
            quoted += f'"${self.shell_variable(match["name"])}"'
            rest = rest[match.end() :]
        if rest or not quoted:
            quoted += shlex.quote(rest)
        return quoted

    def quote_command(self, portable_argv: Iterable[str]) -> str:
        words = []
        for argument in portable_argv:
            if is_define(argument):
                words.append(shlex.quote(argument))
            else:
                words.append(self.quote(argument))
        return " ".join(words)

    def _split(self, portable_path: str) -> tuple[str, str]:
        """Return the name of a path's root, and the rest of the path."""
        match = self._placeholder.match(portable_path)
        if not match:
            return "project", portable_path
        return match["name"], portable_path[match.end() :].removeprefix("/")
