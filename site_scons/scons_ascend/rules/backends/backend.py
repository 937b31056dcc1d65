"""The questions whose answers depend on the kind of machine that runs the kernels."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

from scons_ascend import NATIVE
from scons_ascend.workspace.configuration import Configuration

if TYPE_CHECKING:
    from scons_ascend.rules.backends.entry_writer import EntryWriter

#: This package's own versions of the Ascend C and ACL headers.
OWN_HEADERS = f"{NATIVE}/cpu/include"
#: The headers of the machine model, which those rest on.
MACHINE_HEADERS = f"{NATIVE}/machine/include"
OWN_HEADER_DIRS = (OWN_HEADERS, MACHINE_HEADERS)
#: Defines the keywords of Ascend C for a compiler that does not know them.
OWN_KEYWORDS = f"{OWN_HEADERS}/scons_ascend/keywords.h"


class Backend(ABC):
    """The answers for one SoC. ``choice.backend_for`` picks the subclass."""

    #: Whether kernel code is Ascend C to its compiler. Otherwise it is ordinary C++, and device flags are left out.
    has_device_compiler: ClassVar[bool]
    #: Whether an image is an AI Core executable that ACL loads. Otherwise it is a shared object.
    makes_device_images: ClassVar[bool]
    #: Whether an entry can only be launched through a generated wrapper.
    always_wraps_entries: ClassVar[bool]
    #: Whether the objects of each core, tiling key and type are merged apart from all others, so that their symbols
    #: stay private. Otherwise all objects of one core share their symbols.
    isolates_entry_groups: ClassVar[bool]
    #: Whether device code is preprocessed and rewritten before it is compiled. Its headers then count as the system's.
    rewrites_device_code: ClassVar[bool] = False
    #: Whether 'sanitize' also applies to host code.
    sanitizes_host_code: ClassVar[bool]
    #: The flow that builds every single-source file. It is None if the toolkit and the manifest choose the flow.
    fixed_flow: ClassVar[str | None]
    #: The header that defines GET_TILING_DATA and its relatives.
    tiling_macros: ClassVar[str]
    #: The folders that a source needs, beyond those of every kernel, to find the header for template keys.
    template_key_include_dirs: ClassVar[tuple[str, ...]] = ()

    def __init__(self, config: Configuration) -> None:
        self.config = config

    @abstractmethod
    def kernel_forced_includes(self) -> tuple[str, ...]:
        """Return the headers that are read ahead of every kernel source."""

    @abstractmethod
    def kernel_include_dirs(self) -> tuple[str, ...]:
        """Return the folders of the Ascend C headers."""

    @abstractmethod
    def host_include_dirs(self) -> tuple[str, ...]:
        """Return the folders in which host code may find the ACL headers. Some of them may not exist."""

    @abstractmethod
    def entry_writer(self) -> EntryWriter:
        """Return what writes this machine's lines of a generated wrapper."""

    @abstractmethod
    def acl_root(self) -> str | None:
        """Return the toolkit whose ACL libraries host code links, or None if there are none to link."""

    @abstractmethod
    def uses_cpu_debugger(self) -> bool:
        """Tell whether the toolkit's CPU debugger runs the kernels. It cannot run an embedded image."""

    @abstractmethod
    def installed_header_dirs(self) -> dict[str, str]:
        """Return the header folders that are installed with a library. Each maps to its place under the prefix."""
