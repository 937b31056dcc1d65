"""The manifest's ``matrix``, and its expansion into jobs by the rules of GitHub Actions."""

import itertools
import math
from typing import Any, NamedTuple

from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.manifest.schema import TEXT, ValueType, list_of, map_of
from scons_ascend.manifest.yaml_tree import YamlNode, as_list
from scons_ascend.model import SettingsLayer

#: GitHub's limit for one matrix.
MAX_JOBS = 256
_MAX_COMBINATIONS = 100_000
#: The keys that we read ourselves. Any other key may hold any data.
_TEXT_KEYS = ("arch", "os", "soc", "profile", "run_mode")


class Value(NamedTuple):
    data: Any
    at: Position


Job = dict[str, Value]
#: One item of 'include' or 'exclude'.
_Rule = dict[str, Value]
#: A Value as a plain tuple, so that a build can load its stored manifest without this module.
_StoredValue = tuple[Any, Position]

_ANY_NODE = ValueType(read=lambda node: node, schema={})
_MAPPING = map_of(_ANY_NODE)
_RULES = list_of(_MAPPING)


def _read_matrix(node: YamlNode) -> SettingsLayer:
    nodes: dict[str, YamlNode] = _MAPPING.read(node)
    rules = {}
    for key in ("include", "exclude"):
        listed = nodes.pop(key, None)
        if listed is not None and listed.value is not None:
            rules[key] = [_read_rule(rule) for rule in _RULES.read(listed)]
    axes = {name: _read_axis(name, values) for name, values in nodes.items()}
    for rule in rules.get("exclude", ()):
        for name, (_, at) in rule.items():
            if name not in axes:
                message = f"'exclude' names '{name}', which is no axis"
                raise AscendError(message, at, suggest(name, axes))
    return SettingsLayer("matrix", node.at, {"axes": axes, **rules})


def _read_rule(nodes: dict[str, YamlNode]) -> dict[str, _StoredValue]:
    return {name: _read_value(name, node) for name, node in nodes.items()}


def _read_axis(name: str, node: YamlNode) -> list[_StoredValue]:
    if not node.value:
        fix = "Add some, or remove the axis."
        raise AscendError(f"the axis '{name}' has no values", node.at, fix)
    return [_read_value(name, item) for item in as_list(node)]


def _read_value(key: str, node: YamlNode) -> _StoredValue:
    if key in _TEXT_KEYS:
        return TEXT.read(node), node.at
    return _plain_data(node), node.at


def _plain_data(node: YamlNode) -> Any:
    """Return a node as JSON data. Numbers stay text, so that 3.10 and 910_93 stay as typed."""
    if isinstance(node.value, dict):
        return {key: _plain_data(item) for key, (_, item) in node.value.items()}
    if isinstance(node.value, list):
        return [_plain_data(item) for item in node.value]
    if node.value == "true":
        return True
    if node.value == "false":
        return False
    return node.value


MATRIX = ValueType(
    _read_matrix,
    {
        "type": ["object", "null"],
        "properties": {"include": _RULES.schema, "exclude": _RULES.schema},
    },
)


def expand(matrix: SettingsLayer) -> list[Job]:
    """Return the jobs of a matrix.

    The axes are combined, and 'exclude' takes combinations away. Then each item of 'include' adds
    its keys to every combination whose axes it agrees with. If there is none, it is a new job.
    """
    axes = matrix.values["axes"]
    combinations = _combine_axes(matrix)
    for rule in _rules(matrix, "exclude"):
        combinations = [job for job in combinations if not _agrees(job, rule)]

    new_jobs = []
    for rule in _rules(matrix, "include"):
        axis_values = {key: value for key, value in rule.items() if key in axes}
        other_values = {key: value for key, value in rule.items() if key not in axes}
        agreeing = [job for job in combinations if _agrees(job, axis_values)]
        for job in agreeing:
            job.update(other_values)
        if not agreeing:
            new_jobs.append(rule)

    jobs = combinations + new_jobs
    if len(jobs) > MAX_JOBS:
        message = f"the matrix has {len(jobs)} jobs, and GitHub runs at most {MAX_JOBS}"
        raise AscendError(message, matrix.at, "Use fewer values.")
    return jobs


def _combine_axes(matrix: SettingsLayer) -> list[Job]:
    axes = {}
    for name, stored_values in matrix.values["axes"].items():
        axes[name] = [Value(data, at) for data, at in stored_values]
    if not axes:
        return []
    count = math.prod(map(len, axes.values()))
    if count > _MAX_COMBINATIONS:
        raise AscendError(f"the axes make {count} combinations", matrix.at, "Use fewer values.")
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def _rules(matrix: SettingsLayer, key: str) -> list[_Rule]:
    rules = []
    for stored_rule in matrix.values.get(key, ()):
        rules.append({name: Value(data, at) for name, (data, at) in stored_rule.items()})
    return rules


def _agrees(job: Job, rule: _Rule) -> bool:
    return all(_matches(job[key].data, wanted.data) for key, wanted in rule.items())


def _matches(data: Any, wanted: Any) -> bool:
    """Compare two values. Of a mapping, only the keys that ``wanted`` has are compared."""
    if isinstance(data, dict) and isinstance(wanted, dict):
        return all(key in data and _matches(data[key], item) for key, item in wanted.items())
    return bool(data == wanted)
