"""The lines of a generated wrapper that depend on the machine. rules/kernel/wrapper_source.py puts them together."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scons_ascend.model import KernelType


class EntryNames(NamedTuple):
    #: The name of the user's function.
    name: str
    #: The name that is launched. It includes the tiling key.
    function: str
    #: A name for the user's function, if it has to give up its own.
    renamed: str


class WrappedEntry(NamedTuple):
    """One entry in the wrapper of one pass. Its names are as in ``EntryNames``."""

    name: str
    function: str
    renamed: str
    #: The C++ parameter list, without its parentheses.
    parameter_list: str
    type: KernelType
    core: str
    #: Whether the compiler appends ``suffix`` to the symbol by itself.
    compiler_adds_suffix: bool

    @property
    def suffix(self) -> str:
        """What the symbol ends in on this core, such as _mix_aic. It is empty unless the type is mixed."""
        return self.type.suffixes.get(self.core, "")


class EntryWriter(ABC):
    @abstractmethod
    def before_source(self, entries: Sequence[EntryNames]) -> list[str]:
        """Return the lines that precede the user's source, which has these entries."""

    @abstractmethod
    def after_source(self, entry_names: Sequence[str]) -> list[str]:
        """Return the lines between the user's source and the generated functions."""

    @abstractmethod
    def function_head(self, entry: WrappedEntry) -> str:
        """Return the generated function's declaration, without a body."""

    @abstractmethod
    def users_function(self, entry: WrappedEntry) -> str:
        """Return the name by which the generated function calls the user's."""

    @abstractmethod
    def registration(self, entry: WrappedEntry) -> list[str]:
        """Return the lines that describe the generated function to the loader."""


def array_in_section(section: str, element_type: str, name: str, values: Iterable[object]) -> str:
    """Return the C++ definition of a constant array that stays in a named section of the image."""
    attribute = f'__attribute__((used, section("{section}")))'
    elements = ", ".join(map(str, values))
    return f"static const {element_type} {name}[] {attribute} = {{{elements}}};"
