"""The steps in plan.json, and the sets of toolkit and system headers that they refer to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from scons_ascend.engine.step import Step
from scons_ascend.query.project_paths import project_path, project_paths
from scons_ascend.rules.common.header_search import resolved
from scons_ascend.workspace.configuration import Configuration

_SHARED_ID_LENGTH = 16


class History(NamedTuple):
    """What is known of a step's last run. Paths are portable."""

    is_current: bool
    seconds: float
    peak_rss: int
    wrote: Iterable[str]
    reads: Mapping[str, Any] | None
    shared_id: str
    shared: Mapping[str, Any] | None


def step_entry(config: Configuration, target_name: str, step: Step, history: History | None) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "target": target_name,
        "soc": config.soc.name,
        "kind": step.action.name,
        "label": step.label,
        "commands": [command.argv for command in step.commands],
        "inputs": project_paths(config, step.inputs),
        "after": project_paths(config, step.after),
        "outputs": _outputs(config, step, history),
        "current": False,
        "seconds": None,
        "memory": None,
        "reads": None,
    }
    if history:
        entry["current"] = history.is_current
        entry["seconds"] = history.seconds
        entry["memory"] = history.peak_rss
        if history.reads:
            shared_name = shared_reads_name(config, history) if history.shared else None
            entry["reads"] = {**_reads_entry(config, history.reads), "shared": shared_name}
    return entry


def shared_reads_name(config: Configuration, history: History) -> str:
    return f"{config.soc.name}-{history.shared_id[:_SHARED_ID_LENGTH]}"


def shared_reads_entry(config: Configuration, history: History) -> dict[str, Any]:
    assert history.shared
    return _reads_entry(config, history.shared)


def _outputs(config: Configuration, step: Step, history: History | None) -> list[str]:
    outputs = project_paths(config, step.outputs)
    if history:
        outputs += [_from_portable(config, path) for path in history.wrote]
    return list(dict.fromkeys(outputs))


def _reads_entry(config: Configuration, reads: Mapping[str, Any]) -> dict[str, Any]:
    found = {}
    for name, places in reads["found"].items():
        # The search ended at the last place. That is empty if the header was not found.
        last_place = places[-1]
        if last_place:
            last_place = _from_portable(config, last_place)
        found[name] = last_place
    return {
        "files": sorted(_from_portable(config, path) for path in reads["files"]),
        "found": found,
        "probed": sorted(_from_portable(config, path) for path in reads["probed"]),
    }


def _from_portable(config: Configuration, path: str) -> str:
    return project_path(config, resolved(config.roots.real(path)))
