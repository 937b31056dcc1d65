"""The CI jobs of a project: its matrix, with defaults for all that the matrix leaves open."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from scons_ascend.cli import ci_defaults
from scons_ascend.errors import AscendError, Position
from scons_ascend.manifest.matrix import Value, expand
from scons_ascend.manifest.options import chosen_value, spelled_value
from scons_ascend.model import SettingsLayer, Soc
from scons_ascend.toolchain.catalog import Catalog
from scons_ascend.workspace.workspace import Workspace

#: One job, as 'scons-ascend matrix --json' prints it.
CiJob = dict[str, Any]

#: The keys of a job that are variables of its build.
BUILD_VARIABLES = ("soc", "profile", "run_mode")


def list_jobs(workspace: Workspace, tool_words: Mapping[str, str]) -> list[CiJob]:
    """``tool_words`` are the user's words for the tool, without their prefix."""
    project = workspace.project
    catalog = workspace.catalog()
    # An error in a value that no file states points at the start of the first manifest.
    first_file = next(iter(project.listed_by), "SConstruct")
    at = Position(first_file, line=1)

    typed_socs = [Value(name, at) for name in _soc_names(tool_words.get("soc", ""))]
    socs = typed_socs or [Value(word.text, word.at) for word in project.socs]
    matrix = project.matrix or _default_matrix(socs, at)
    defaults = _default_values(socs, tool_words, at)

    jobs = []
    for values in expand(matrix):
        jobs.append(_complete_job({**defaults, **values}, catalog, matrix.at))
        if options := _option_words(workspace, values):
            jobs[-1]["options"] = options
    if typed_socs:
        wanted = {catalog.find(soc.data) for soc in typed_socs}
        return [job for job in jobs if wanted.intersection(_socs_in(job["soc"], catalog))]
    return jobs


def _option_words(workspace: Workspace, values: Mapping[str, Value]) -> str:
    """Return words such as fast=1, for the options that a job or the command line sets."""
    words = []
    for name, option in workspace.project.options.items():
        if name in values:
            words.append(f"{name}={spelled_value(name, option, str(values[name].data), values[name].at)}")
        elif workspace.words.get(name):
            words.append(f"{name}={chosen_value(name, option, workspace.words)}")
    return " ".join(words)


def _soc_names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _socs_in(text: str, catalog: Catalog, at: Position | None = None) -> list[Soc]:
    # A text with no name in it is looked up as it is, which gives the error.
    names = _soc_names(text) or [text]
    return [catalog.find(name, at) for name in names]


def _default_matrix(socs: list[Value], at: Position) -> SettingsLayer:
    axes = {}
    for name, texts in ci_defaults.AXES.items():
        axes[name] = [Value(text, at) for text in texts]
    if socs:
        axes["soc"] = socs
    return SettingsLayer(origin="matrix", at=at, values={"axes": axes})


def _default_values(socs: list[Value], tool_words: Mapping[str, str], at: Position) -> dict[str, Value]:
    """Return what a job gets for the keys that it lacks."""
    values = {}
    for name, texts in ci_defaults.AXES.items():
        values[name] = Value(texts[0], at)
    if socs:
        all_socs = ",".join(soc.data for soc in socs)
        values["soc"] = Value(all_socs, socs[0].at)
    for name in BUILD_VARIABLES:
        if name != "soc" and name in tool_words:
            values[name] = Value(tool_words[name], at)
    return values


def _complete_job(values: dict[str, Value], catalog: Catalog, matrix_at: Position) -> CiJob:
    """Check the SoCs of a job, and give it an image and a runner if it has none."""
    if "soc" not in values:
        fix = "Add an axis 'soc: [a2]' to the matrix."
        raise AscendError("nothing says which SoC a job is for", matrix_at, fix)
    first_soc, *_ = _socs_in(values["soc"].data, catalog, values["soc"].at)

    job = {key: value.data for key, value in values.items()}
    if not job.get("image"):
        _require_default(ci_defaults.IMAGES, key="image", axis="os", value=values["os"])
        job["image"] = ci_defaults.image_for(job["os"], first_soc.line)
    if not job.get("runner"):
        _require_default(ci_defaults.RUNNERS, key="runner", axis="arch", value=values["arch"])
        job["runner"] = ci_defaults.RUNNERS[job["arch"].lower()]
    return job


def _require_default(defaults: Mapping[str, str], key: str, axis: str, value: Value) -> None:
    name = value.data
    if name.lower() not in defaults:
        fix = f"Add '{{{axis}: {name}, {key}: ...}}' to 'include', or use {', '.join(defaults)}."
        raise AscendError(f"no {key} is known for the {axis} '{name}'", value.at, fix)
