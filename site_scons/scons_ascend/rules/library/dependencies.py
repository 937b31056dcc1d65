"""The kernels and libraries of the project that a library or program is built from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from scons_ascend.engine.plan import Plan, PlanContext
from scons_ascend.errors import AscendError
from scons_ascend.model import Located, Target
from scons_ascend.rules.library.products import linked_files
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.settings import Settings, TargetKeys, active_layers, merge


class Dependency(NamedTuple):
    """One of the project's libraries, as its users see it."""

    target: Target
    #: The file to link. It is the shared library if there is one.
    file: str
    keys: TargetKeys
    settings: Settings
    #: The kernels and the libraries that it names itself.
    kernels: list[Target]
    libraries: list[Target]

    @property
    def is_static(self) -> bool:
        return self.file.endswith(".a")


#: The libraries that each build has described so far. All their users share one description.
_DESCRIBED: WeakKeyDictionary[PlanContext, dict[tuple[Configuration, str], Dependency]] = WeakKeyDictionary()


def embedded_kernels(plan: Plan, keys: TargetKeys) -> list[Target]:
    return _built_targets(plan, keys.kernels, "kernel")


def linked_libraries(plan: Plan, keys: TargetKeys) -> list[Dependency]:
    """Return the libraries that a target links, each ahead of those that it needs itself."""
    finished: dict[str, Dependency] = {}
    # The targets from the planned one down to the one being visited, each with the libraries that it has left.
    # Those are taken from the end, so that the reversed result keeps the user's order where it can.
    chain = {plan.target.name: _built_targets(plan, keys.libraries, "library")}
    visiting: list[Dependency] = []
    while True:
        user = next(reversed(chain))
        if not chain[user]:
            if not visiting:
                return list(reversed(finished.values()))
            del chain[user]
            finished[user] = visiting.pop()
            continue
        target = chain[user].pop()
        if target.name in chain:
            message = f"libraries depend on each other: {' -> '.join((*chain, target.name))}"
            raise AscendError(message, target.at, "Remove one of these links.")
        if target.name not in finished:
            library = _dependency(plan, target, user)
            visiting.append(library)
            chain[target.name] = list(library.libraries)


def generated_headers(plan: Plan, kernels: Sequence[Target], libraries: Sequence[Dependency]) -> list[str]:
    """Return the headers that these kernels and libraries write, and their own kernels too."""
    writers = list(kernels)
    for library in libraries:
        writers.append(library.target)
        writers += library.kernels
    headers: list[str] = []
    for name in dict.fromkeys(target.name for target in writers):
        headers += plan.context.public_headers(name)
    return headers


def _built_targets(plan: Plan, references: Iterable[Located], kind: str) -> list[Target]:
    """Return the named targets once each, without those that are skipped on this SoC."""
    targets = {}
    for reference in references:
        for name in plan.project.resolve(reference, kind):
            targets[name] = plan.project.target(name)
    return [target for target in targets.values() if plan.config.builds(target)]


def _dependency(plan: Plan, target: Target, user: str) -> Dependency:
    described = _DESCRIBED.setdefault(plan.context, {})
    key = (plan.config, target.name)
    if key not in described:
        described[key] = _describe(plan, target, user)
    return described[key]


def _describe(plan: Plan, target: Target, user: str) -> Dependency:
    files = linked_files(target, plan.layout)
    file = files.get("shared") or files.get("static")
    if file is None:
        message = f"'{user}' cannot link the Python module '{target.name}'"
        fix = "Move what is shared into a shared or static library."
        raise AscendError(message, plan.target.at, fix)
    layers = active_layers(target, plan.config)
    keys = merge(TargetKeys, layers)
    return Dependency(
        target=target,
        file=file,
        keys=keys,
        settings=merge(Settings, layers),
        kernels=embedded_kernels(plan, keys),
        libraries=_built_targets(plan, keys.libraries, "library"),
    )
