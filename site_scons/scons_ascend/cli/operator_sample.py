"""The sample operator under a name of the user's, for 'init --operator'."""

from __future__ import annotations

import re
import textwrap
from pathlib import Path

from scons_ascend import shipped
from scons_ascend.cli import manifest_editing
from scons_ascend.errors import AscendError
from scons_ascend.formats.operator_names import snake_case

_SAMPLE_FOLDER = "scale_operator"
_DECLARATION = """\
{package}:
  operators: [{folder}]
  check: {folder}/check.py
  hazards: error
  socs: [a2, a3, a5, host]
"""
#: An operator's name becomes that of a C++ function and of a class, which rules these out.
_RESERVED_NAMES = re.compile(
    r"and|attr|auto|bool|break|case|char|class|const|continue|default|delete|do|double|else|enum|false|float|for|half"
    r"|if|input|int|long|main|new|not|op_def|operator|or|output|return|short|static|struct|switch|template|this|true"
    r"|union|void|while|xor"
)


class OperatorSample:
    def __init__(self, name: str) -> None:
        """``name`` is like my_op or MyOp."""
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", name):
            fix = "Use letters, digits and single underscores, as in my_op or MyOp."
            raise AscendError(f"'{name}' cannot be the name of an operator", fix=fix)
        self.type = "".join(word[0].upper() + word[1:] for word in name.split("_"))
        #: The vendor's tools derive the names of the kernel's file and entry from the type.
        self.stem = snake_case(self.type)
        if _RESERVED_NAMES.fullmatch(self.stem):
            message = f"'{name}' cannot be the name of an operator, because C++ or its API has a use for it"
            raise AscendError(message, fix=f"Take another, such as {self.stem}_custom.")
        self.folder = f"ops/{self.stem}"
        self.package = f"{self.stem}_ops"

    def files(self) -> dict[str, str]:
        """Return the text of each file, by its path in the project."""
        sample = Path(shipped("kernels"), _SAMPLE_FOLDER)
        files = {}
        for file in (*sorted(sample.glob("op_*/*.*")), sample / "check.py"):
            path = self._renamed(str(file.relative_to(sample)))
            files[f"{self.folder}/{path}"] = self._renamed(file.read_text("utf-8"))
        return files

    def declare_in(self, project: Path) -> None:
        """Add a package with the operator to the project's manifest, or say how to."""
        manifest = project / "ascend.yaml"
        if self.package in manifest_editing.names_in(manifest, "packages"):
            print(f"kept  the package {self.package} in {manifest}")
        elif manifest_editing.add_item(manifest, "packages", self._declaration()):
            print(f"added the package {self.package} to {manifest}")
        else:
            print(f"Add this under 'packages' in {manifest}:\n{textwrap.indent(self._declaration(), '  ')}")
        if b"ascend.yaml" not in (project / "SConstruct").read_bytes():
            print('If no script reads that manifest yet, add to the SConstruct: env.AscendProject("ascend.yaml")')

    def _declaration(self) -> str:
        return _DECLARATION.format(package=self.package, folder=self.folder)

    def _renamed(self, text: str) -> str:
        names = {"Scale": self.type, "scale": self.stem}
        return re.sub("Scale|scale", lambda match: names[match[0]], text)
