"""The kernels and libraries of the project that a library or program is built from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.model import Located, Target
from scons_ascend.rules.library.products import linked_files
from scons_ascend.workspace.settings import Settings, TargetKeys, active_layers, merge


class Dependency(NamedTuple):
    """One of the project's libraries, as its users see it."""

    target: Target
    #: The file to link. It is the shared library if there is one.
    file: str
    keys: TargetKeys
    settings: Settings

    @property
    def is_static(self) -> bool:
        return self.file.endswith(".a")


def embedded_kernels(plan: Plan, keys: TargetKeys) -> list[Target]:
    return _built_targets(plan, keys.kernels, "kernel")


def linked_libraries(plan: Plan, keys: TargetKeys) -> list[Dependency]:
    """Return the libraries that a target links, each ahead of those that it needs itself."""
    return _libraries_below(plan, keys, chain=(plan.target.name,))


def generated_headers(plan: Plan, kernels: Sequence[Target], libraries: Sequence[Dependency]) -> list[str]:
    """Return the headers that these kernels and libraries write, and their own kernels too.

    Only the steps of this build are searched. A target that is up to date needs no waiting for.
    """
    writers = list(kernels)
    for library in libraries:
        writers.append(library.target)
        writers += embedded_kernels(plan, library.keys)
    writer_names = {target.name for target in writers}
    headers = []
    for path, step in plan.context.producers.items():
        if path.startswith(f"{plan.layout.include}/") and step.owner in writer_names:
            headers.append(path)
    return headers


def _built_targets(plan: Plan, references: Iterable[Located], kind: str) -> list[Target]:
    """Return the named targets once each, without those that are skipped on this SoC."""
    targets = {}
    for reference in references:
        for name in plan.project.resolve(reference, kind):
            targets[name] = plan.project.target(name)
    return [target for target in targets.values() if plan.config.builds(target)]


def _libraries_below(plan: Plan, keys: TargetKeys, chain: tuple[str, ...]) -> list[Dependency]:
    """``chain`` has the names from the planned target down to the one that has these keys."""
    found: dict[str, Dependency] = {}
    for target in _built_targets(plan, keys.libraries, "library"):
        longer_chain = (*chain, target.name)
        if target.name in chain:
            message = f"libraries depend on each other: {' -> '.join(longer_chain)}"
            raise AscendError(message, target.at, "Remove one of these links.")
        direct = _dependency(plan, target, user=chain[-1])
        for library in (direct, *_libraries_below(plan, direct.keys, longer_chain)):
            # A library that is needed again moves to the end, so that it follows all its users.
            found.pop(library.target.name, None)
            found[library.target.name] = library
    return list(found.values())


def _dependency(plan: Plan, target: Target, user: str) -> Dependency:
    files = linked_files(target, plan.layout)
    file = files.get("shared") or files.get("static")
    if file is None:
        message = f"'{user}' cannot link the Python module '{target.name}'"
        fix = "Move what is shared into a shared or static library."
        raise AscendError(message, plan.target.at, fix)
    layers = active_layers(target, plan.config)
    return Dependency(
        target=target,
        file=file,
        keys=merge(TargetKeys, layers),
        settings=merge(Settings, layers),
    )
