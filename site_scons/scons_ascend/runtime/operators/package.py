"""A built operator package, ready to run."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.formats import cpu_package, operator_package
from scons_ascend.formats.operator_package import Operator, OperatorPackage
from scons_ascend.runtime import tensors
from scons_ascend.runtime.operators.call import Array, Call, bind_call
from scons_ascend.runtime.runnable import Runnable


def load_package(path: str | os.PathLike[str]) -> Package:
    """Load a folder vendors/NAME."""
    folder = Path(path)
    if not (folder / "op_impl").is_dir():
        fix = "Build the package first, and name its folder, such as build/host/release/vendors/NAME."
        raise AscendError("this is not the folder of an operator package", Position(str(folder)), fix)
    return Package(operator_package.read(folder.resolve()))


class _Machine(Protocol):
    def run(self, call: Call) -> list[Array]:
        """Return all outputs."""


class Package(Runnable):
    """`operators` lists the types that `run` takes, and `launches` counts the runs that have succeeded."""

    def __init__(self, files: OperatorPackage) -> None:
        super().__init__(files.name)
        self._files = files
        self._machine = _machine_for(files, self.variables)
        self.operators = sorted({operator.type for operator in files.operators if operator.definition})

    def __repr__(self) -> str:
        return f"<Package {self.name}>"

    def run(self, operator_type: str, /, *inputs: object, out: object = None, **attributes: object) -> Any:
        """Run an operator to its end. Return its output, or a tuple if it has several.

        `out` is an array to fill, or a tuple with an array or None for each output.
        The outputs are torch tensors if one of the arguments is, and NumPy arrays otherwise.
        """
        operators = self._find(operator_type)
        try:
            outputs: list[Any] = self._machine.run(bind_call(operators, inputs, attributes, out))
        except AscendError as error:
            raise AscendError(f"cannot run {operator_type}: {error.message}", error.at, error.fix) from None
        self.launches += 1
        brought = out if isinstance(out, tuple | list) else [out]
        if any(map(tensors.is_tensor, (*inputs, *brought))):
            outputs = [tensors.as_tensor(output) for output in outputs]
        if len(outputs) == 1:
            return outputs[0]
        return tuple(outputs)

    def _find(self, operator_type: str) -> list[Operator]:
        """Return the operator for each SoC that the package has it for."""
        if operator_type not in self.operators:
            fix = suggest(str(operator_type), self.operators)
            raise AscendError(f"the package '{self.name}' has no operator {operator_type!r}", fix=fix)
        return [operator for operator in self._files.operators if operator.type == operator_type]


def _machine_for(files: OperatorPackage, variables: Mapping[str, str]) -> _Machine:
    if (files.folder / cpu_package.SETTINGS_FILE).exists():
        from scons_ascend.runtime.operators.cpu import CpuMachine

        return CpuMachine(files, variables)
    from scons_ascend.runtime.operators.aclnn import NpuMachine

    return NpuMachine(files)
