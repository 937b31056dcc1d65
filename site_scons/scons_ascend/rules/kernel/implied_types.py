"""The type of a CceObject for which its own call gives none."""

from __future__ import annotations

from collections.abc import Iterable

from scons_ascend.errors import Position
from scons_ascend.manifest.keys import TYPE
from scons_ascend.manifest.project import Project
from scons_ascend.manifest.yaml_tree import from_python
from scons_ascend.model import Located, SettingsLayer, Target

_TYPE_OF_CORES = {("cube",): "aic_only", ("vec",): "aiv_only", ("cube", "vec"): "mix_aic_1_2"}


def imply_type(project: Project, names: Iterable[str], at: Position, type_of_link: object = None) -> None:
    """Give objects that are linked together the type of their link, of one of them, or of their cores."""
    objects = [project.target(name) for name in names if name in project]
    stated_types = [target.get("type") for target in objects if target.get("type")]
    if type_of_link:
        values = {"type": TYPE.read(from_python(type_of_link, at, ""))}
    elif stated_types:
        values = {"type": stated_types[0]}
    else:
        # The source may still declare another type.
        values = {"implied_type": Located(_type_of_cores(objects), at)}
    for target in objects:
        defaults = SettingsLayer("link", at, values)
        project.replace(target._replace(defaults=(defaults,)))


def _type_of_cores(objects: Iterable[Target]) -> str:
    cores = set()
    for target in objects:
        core = target.get("core")
        if core:
            cores.add(core.text.lower())
    return _TYPE_OF_CORES.get(tuple(sorted(cores)), "aicore")
