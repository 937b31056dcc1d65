"""Letting a kernel include the files of other operators as the vendor's builds do.

Those builds copy all kernel folders side by side, so that sources say ``#include "../other/tile.h"``. We compile in
place. For each such include that leads nowhere, a generated header of that name includes the real file.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.formats.cxx.includes import includes_in
from scons_ascend.rules.common.patterns import matching_files
from scons_ascend.rules.common.sources import HEADER_SUFFIXES
from scons_ascend.rules.common.write import add_write_step
from scons_ascend.rules.operator.folder import SOURCE_SUFFIXES, source_of

#: Puts the project's top folder at the end of the include path. Generated files name sources from there, so that
#: their text is the same in every checkout.
PROJECT_ON_INCLUDE_PATH = ("-idirafter.",)
#: How often an include may start with '../'.
_MAX_DEPTH = 5


class ForwardingHeaders(NamedTuple):
    #: The compiler's flags that find them.
    flags: Sequence[str] = ()
    paths: Sequence[str] = ()


def sibling_includes(plan: Plan, folder: str, include_dirs: Sequence[str]) -> dict[str, str]:
    """Return the file behind each name by which the kernels of a folder reach into another operator's."""
    parents = list(plan.target.get("sibling_parents"))
    for include_dir in include_dirs:
        if os.path.basename(include_dir) == "op_kernel":
            parents.append(os.path.dirname(os.path.dirname(include_dir)))

    found: dict[str, str] = {}
    pending = [path for path in matching_files(plan, folder, "op_kernel/**") if _is_code(path)]
    seen = set(pending)
    while pending:
        asker = pending.pop()
        for name in _included_names(plan, asker):
            path = os.path.normpath(os.path.join(os.path.dirname(asker), name))
            if not plan.tracker.is_file(path):
                path = _in_sibling(plan, name, parents)
                if path:
                    found[name] = path
            if path and path not in seen:
                seen.add(path)
                pending.append(path)
    return dict(sorted(found.items()))


def add_forwarding_headers(plan: Plan, includes: dict[str, str]) -> ForwardingHeaders:
    """Add the step that writes the headers."""
    if not includes:
        return ForwardingHeaders()
    start = f"{plan.gen}/siblings" + "/_" * _MAX_DEPTH
    texts = {f"{start}/README": "This folder is on the include path, so that names which start with ../ are found.\n"}
    for name, path in includes.items():
        texts[os.path.normpath(f"{start}/{name}")] = f'#include "{path}"\n'
    add_write_step(plan, "headers of other operators", texts)
    return ForwardingHeaders([f"-I{start}", *PROJECT_ON_INCLUDE_PATH], list(texts))


def _is_code(path: str) -> bool:
    return path.endswith((*SOURCE_SUFFIXES, *HEADER_SUFFIXES))


def _included_names(plan: Plan, path: str) -> list[str]:
    def read() -> list[str]:
        includes = includes_in(source_of(plan, path))
        return [include.name for include in includes if include.is_header and include.quoted]

    return plan.tracker.memoize(f"quoted includes {path}", "", read)


def _in_sibling(plan: Plan, name: str, parents: Iterable[str]) -> str:
    """Return the file that a name such as ../other/tile.h means, or an empty text."""
    parts = os.path.normpath(name).split("/")
    depth = parts.count("..")
    if not 1 <= depth <= _MAX_DEPTH or len(parts) < depth + 2:
        return ""
    sibling, *rest = parts[depth:]
    for parent in parents:
        for inside in ("op_kernel", "."):
            path = os.path.normpath(os.path.join(parent, sibling, inside, *rest))
            if plan.tracker.is_file(path):
                return path
    return ""
