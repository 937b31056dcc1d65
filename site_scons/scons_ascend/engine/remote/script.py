"""The shell script that a worker runs: it proves that the worker would compile what we would, and then compiles.

A worker puts the input root where it likes, and compilers need whole paths to keep them out of objects.
So the script names each of our roots by a variable, and holds no path of this checkout.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence

#: The one folder in the input root. An output that holds this name depends on the worker's paths.
TOP = "scons-ascend-input"
SCRIPT, CHECKSUMS = f"{TOP}/run.sh", f"{TOP}/checksums"
#: What the compiler printed, why the worker would not compile, and where it had each root.
LOG, OBJECTION, PLACES = (f"{TOP}/{name}" for name in ("log", "objection", "places"))
#: The root that holds the step's outputs.
OUT = "output"

_TEMPLATE = """\
top=$(cd {top} && pwd -P) || exit
object() {{ printf '%s\\n' "$1" >"$top/objection"; exit 125; }}
{places}
printf '%s\\0' {listed} >"$top/places"
{exports}
said=$(cd {toolkit} && sha256sum -c --quiet "$top/checksums" 2>&1) || object "its files differ from ours: $said"
cd {project} || exit
export PWD
{tool} --version 2>&1 | head -n 1 | grep -qF -e {version} || object "its compiler is of another version"
said=$({scan} 2>&1) || object "it cannot preprocess the source: $said"
[ "$(sha256sum <{text})" = "{digest}  -" ] || object "it preprocesses the source to another text"
{compile} >"$top/log" 2>&1
"""


class Layout:
    """Where each root lies on a worker. ``paths`` are the portable paths that have to fit in the input root."""

    def __init__(self, names: Iterable[str], paths: Iterable[str], toolkit: str) -> None:
        self.toolkit = toolkit
        self._names = sorted({*names, "project", OUT})
        self._root = re.compile(f"<({'|'.join(map(re.escape, self._names))})>")
        depths = dict.fromkeys(self._names, 0)
        for name, rest in (self._split(path) for path in paths if ".." in path and self.is_sent(path)):
            depths[name] = max(depths[name], os.path.normpath(f"./{rest}").split("/").count(".."))
        # Each root lies deep enough for the paths that climb out of it.
        self._folders = {name: name + "/_" * depth for name, depth in depths.items() if name != "cann"}

    @staticmethod
    def is_sent(path: str) -> bool:
        """Tell whether a file goes to the worker. It has its own toolkit and system."""
        return not path.startswith(("/", "<cann>"))

    def place(self, path: str) -> str:
        name, rest = self._split(path)
        return f"{TOP}/{self._folders[name]}/{rest}".rstrip("/")

    def word(self, text: str) -> str:
        """Quote portable text for the shell."""
        parts = enumerate(self._root.split(text))
        return "".join(f'"${self._variable(p)}"' if n % 2 else p and shlex.quote(p) for n, p in parts) or "''"

    def words(self, argv: Sequence[str]) -> str:
        # A define is the user's text, even where it looks like a root.
        return " ".join(shlex.quote(word) if word[:2] == "-D" else self.word(word) for word in argv)

    def script(self, environment: Mapping[str, str], **parts: str) -> bytes:
        places = [f'{self._variable(name)}="$top"/{shlex.quote(path)}' for name, path in self._folders.items()]
        if "cann" in self._names:
            quoted = shlex.quote(self.toolkit)
            places.append(
                f'{self._variable("cann")}=$(cd {quoted} && pwd -P) || object "it has no toolkit at "{quoted}'
            )
        text = _TEMPLATE.format(
            top=TOP,
            places="\n".join(places),
            listed=" ".join(self.word(f"{name}=<{name}>") for name in self._names),
            exports="\n".join(f"export {name}={self.word(value)}" for name, value in sorted(environment.items())),
            toolkit=self.word("<cann>") if "cann" in self._names else "/",
            project=self.word("<project>"),
            **parts,
        )
        return os.fsencode(text)

    def _split(self, path: str) -> tuple[str, str]:
        match = self._root.match(path)
        return (match[1], path[match.end() + 1 :]) if match else ("project", path)

    def _variable(self, name: str) -> str:
        return f"root{self._names.index(name)}"


def checksums(digests: Mapping[str, str]) -> bytes:
    """Return what sha256sum checks from within the worker's toolkit."""
    lines = (f"{digest}  {path.removeprefix('<cann>/')}\n" for path, digest in sorted(digests.items()))
    return os.fsencode("".join(lines) or f"{_EMPTY}  /dev/null\n")


_EMPTY = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
