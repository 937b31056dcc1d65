"""A small project in a temporary folder, built by real scons, for the probes that take more than one target."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scons_ascend import PACKAGE
from scons_ascend.errors import AscendError
from scons_ascend.manifest.variables import FROM_ENVIRONMENT
from scons_ascend.workspace.configuration import Configuration

_SCONSTRUCT = """\
import scons_ascend
Environment(tools=["ascend"], toolpath=[scons_ascend.TOOLPATH]).AscendProject("ascend.yaml")
"""


class ProbeProject:
    """It uses the toolkit, the programs and the toolchain files of a configuration with a temporary build folder."""

    def __init__(self, config: Configuration) -> None:
        self.config = config
        self.folder = Path(config.layout.gen("project"))

    def write(self, name: str, text: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, "utf-8")

    def output(self, path: str) -> Path:
        return self.folder / "build" / self.config.soc.name / self.config.profile / path

    def build(self, targets: Mapping[str, object], *options: str) -> list[str]:
        """``targets`` are the sections of a manifest. Return the kind of each step that was due."""
        workspace = self.config.workspace
        folders = [os.path.abspath(os.path.join(each.folder, each.text)) for each in workspace.project.toolchains]
        self.write("SConstruct", _SCONSTRUCT)
        self.write("ascend.yaml", json.dumps({"toolchains": folders, **targets}, ensure_ascii=False))
        result_file = self.folder / "result.json"
        result_file.unlink(missing_ok=True)

        done = subprocess.run(
            [sys.executable, "-m", "SCons", "-Q", *options, *self._words(), f"result_file={result_file}"],
            cwd=self.folder,
            env=self.environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
        if not result_file.exists():
            raise AscendError(done.stderr)
        result: dict[str, Any] = json.loads(result_file.read_bytes())
        if result["failures"]:
            failure = result["failures"][0]
            raise AscendError(failure["printed"] + failure["message"], fix=failure["fix"])
        return [step["kind"] for step in result["steps"]]

    def environment(self) -> dict[str, str]:
        """The variables of a step, without those that would steer the build elsewhere."""
        variables = dict(self.config.environment)
        for name in (*FROM_ENVIRONMENT.values(), "SCONSFLAGS"):
            variables.pop(name, None)
        folders = [os.path.dirname(PACKAGE), variables.get("PYTHONPATH")]
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
        return variables

    def _words(self) -> list[str]:
        config = self.config
        catalog = config.workspace.catalog()
        # The catalog may refuse a SoC's own name as ambiguous, and it then has a synonym.
        synonyms = [name for name, meaning in catalog.synonyms.items() if meaning == config.soc.name]
        soc, *_ = [*synonyms, config.soc.name]
        words = [f"soc={soc}", "cache=disable"]
        if config.toolkit:
            words.append(f"cann={config.toolkit.root}")
        for role in ("compiler", "linker", "cxx"):
            if getattr(config.workspace.variables, role) and (config.toolkit or role == "cxx"):
                # The name that the user gave may be relative to another folder.
                words.append(f"{role}={shlex.join(config.programs.tool(role).argv)}")
        return words
