"""settings.json and extensions.json, and the schemas that the settings name."""

from __future__ import annotations

import json
import os
from pathlib import Path

from scons_ascend.errors import AscendError
from scons_ascend.ide.schemas import schemas
from scons_ascend.ide.vscode.json_files import PROJECT_FOLDER, JsonObject, list_at, object_at, warning_if_left_alone
from scons_ascend.ide.writing import write_if_changed
from scons_ascend.manifest.project import Project
from scons_ascend.workspace.workspace import Workspace

_LANGUAGES = {"*.asc": "cpp", "*.cce": "cpp", "SConstruct": "python", "SConscript": "python"}
_EXTENSIONS = ("llvm-vs-code-extensions.vscode-clangd", "redhat.vscode-yaml", "ms-vscode.cpptools")


def write_schemas(workspace: Workspace) -> None:
    """A file that has the name of a schema, but not its title, is the user's."""
    for name, schema in schemas().items():
        path = _schema_file(name)
        with warning_if_left_alone(workspace, os.path.normpath(path)):
            if os.path.exists(path) and json.dumps(schema["title"]).encode() not in Path(path).read_bytes():
                raise AscendError("scons-ascend did not write this schema")
            write_if_changed(path, json.dumps(schema, indent=1) + "\n")


def update_settings(content: JsonObject, project: Project) -> None:
    associations = object_at(content, "files.associations")
    for pattern, language in _LANGUAGES.items():
        associations.setdefault(pattern, language)
    # The build folder, and with it the generated sources, may lie outside the project.
    content.setdefault("clangd.arguments", [f"--compile-commands-dir={PROJECT_FOLDER}"])
    # The C/C++ extension is needed for gdb. Its own parser would find errors in every kernel.
    content.setdefault("C_Cpp.intelliSenseEngine", "disabled")
    _apply_schema(content, "manifest", _manifest_names(project))
    _apply_schema(content, "toolchain", _toolchain_patterns(project))


def update_extensions(content: JsonObject) -> None:
    recommended = list_at(content, "recommendations")
    # The user's value may have any type, so it is searched as text.
    unwanted = str(content.get("unwantedRecommendations"))
    for name in _EXTENSIONS:
        if name not in recommended and name not in unwanted:
            recommended.append(name)


def _schema_file(name: str) -> str:
    return f"./.vscode/ascend-{name}.schema.json"


def _apply_schema(content: JsonObject, name: str, patterns: list[str]) -> None:
    """Tell the YAML extension to check the files that match some patterns against a schema."""
    listed = list_at(object_at(content, "yaml.schemas"), _schema_file(name))
    for pattern in patterns:
        if pattern not in listed:
            listed.append(pattern)


def _manifest_names(project: Project) -> list[str]:
    files = {word.at.file for word in project.socs}
    for target in project.targets():
        for layer in (*target.defaults, *target.layers):
            files.add(layer.at.file)
    names = {"ascend.yaml"}
    for file in files:
        if file.endswith((".yaml", ".yml")):
            names.add(os.path.basename(file))
    return sorted(names)


def _toolchain_patterns(project: Project) -> list[str]:
    folders = []
    for listed in project.toolchains:
        folders.append(os.path.normpath(os.path.join(listed.folder, listed.text)))
    patterns = []
    for folder in folders or ["toolchains"]:
        patterns += [f"{folder}/*.yaml", f"{folder}/*.yml"]
    return patterns
