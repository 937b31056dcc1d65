"""The manifest's ``matrix``, and its expansion into jobs by the rules of GitHub Actions."""

from __future__ import annotations

import itertools
import math
from typing import Any, NamedTuple

from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.manifest.schema import TEXT, ValueType, list_of, map_of
from scons_ascend.manifest.yaml_tree import YamlNode
from scons_ascend.model import SettingsLayer

#: GitHub's limit for one matrix.
MAX_JOBS = 256
_MAX_COMBINATIONS = 100_000
_TEXT_KEYS = ("arch", "os", "soc", "profile", "run_mode")


class Value(NamedTuple):
    data: Any
    at: Position


Job = dict[str, Value]


def _data(node: YamlNode) -> Any:
    """Numbers stay text, so that 3.10 and 910_93 stay as typed."""
    if isinstance(node.value, dict):
        return {key: _data(item) for key, (_, item) in node.value.items()}
    if isinstance(node.value, list):
        return [_data(item) for item in node.value]
    return {"true": True, "false": False}.get(node.value, node.value)


_NODES = map_of(ValueType(lambda node: node, {}))


def _value(key: str, node: YamlNode) -> tuple[Any, Position]:
    """A plain pair, so that a build can load its kept manifest without importing this module."""
    return TEXT.read(node) if key in _TEXT_KEYS else _data(node), node.at


def _read(node: YamlNode) -> SettingsLayer:
    given: dict[str, YamlNode] = _NODES.read(node)
    rules = {
        key: [{name: _value(name, item) for name, item in rule.items()} for rule in list_of(_NODES).read(listed)]
        for key in ("include", "exclude")
        if (listed := given.pop(key, None)) and listed.value is not None
    }
    axes = {}
    for name, listed in given.items():
        if not listed.value:
            raise AscendError(f"the axis '{name}' has no values", listed.at, "Add some, or remove the axis.")
        axes[name] = [_value(name, item) for item in (listed.value if isinstance(listed.value, list) else [listed])]
    for name, (_, at) in (pair for rule in rules.get("exclude", ()) for pair in rule.items()):
        if name not in axes:
            raise AscendError(f"'exclude' names '{name}', which is no axis", at, suggest(name, axes))
    return SettingsLayer("matrix", node.at, {"axes": axes, **rules})


_RULES = list_of(_NODES).schema
MATRIX = ValueType(_read, {"type": ["object", "null"], "properties": {"include": _RULES, "exclude": _RULES}})


def expand(matrix: SettingsLayer) -> list[Job]:
    """Exclusions come first. An inclusion joins each combination whose axes it does not contradict, or else is new."""
    axes = {name: list(map(Value._make, pairs)) for name, pairs in matrix.values["axes"].items()}
    exclude, include = (
        [{name: Value(*pair) for name, pair in rule.items()} for rule in matrix.values.get(key, ())]
        for key in ("exclude", "include")
    )
    fix = "Use fewer values."
    if (count := math.prod(map(len, axes.values()))) > _MAX_COMBINATIONS:
        raise AscendError(f"the axes make {count} combinations", matrix.at, fix)
    combined = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())] if axes else []
    for rule in exclude:
        combined = [job for job in combined if not all(_covers(job[key].data, rule[key].data) for key in rule)]
    added = []
    for rule in include:
        fitting = [
            job for job in combined if all(_covers(job[key].data, rule[key].data) for key in rule if key in axes)
        ]
        for job in fitting:
            job.update({key: value for key, value in rule.items() if key not in axes})
        added += [] if fitting else [dict(rule)]
    if len(jobs := combined + added) > MAX_JOBS:
        raise AscendError(f"the matrix has {len(jobs)} jobs, and GitHub runs at most {MAX_JOBS}", matrix.at, fix)
    return jobs


def _covers(value: Any, wanted: Any) -> bool:
    """A mapping matches by the keys that are asked for."""
    if isinstance(value, dict) and isinstance(wanted, dict):
        return all(key in value and _covers(value[key], item) for key, item in wanted.items())
    return bool(value == wanted)
