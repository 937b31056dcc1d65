"""A compiler pass of a kernel, and the records that describe it."""

from typing import NamedTuple

from scons_ascend.formats.cxx.declarations import Entry
from scons_ascend.model import KernelType


class SourceAndKey(NamedTuple):
    """A source as it is compiled for one tiling key."""

    source: str
    tiling_key: int | None


class EntryGroup(NamedTuple):
    """The entries of one source that share a tiling key and a type.

    The source is compiled once for each core of that type. A source that only holds helpers has no entries.
    """

    source: str
    tiling_key: int | None
    type: KernelType
    entries: tuple[Entry, ...]


class WrapperFeatures(NamedTuple):
    """What a generated wrapper does besides calling the user's function."""

    #: It takes the FFTS address as a first parameter, and sets it.
    ffts: bool = False
    #: It takes the buffer for printing as a last parameter, and prepares it.
    dump: bool = False
    #: It prepares the workspace, which is the entry's last parameter.
    workspace: bool = False
    #: The entry's last parameter is the tiling data, so the workspace is the one before it.
    tiling_after_workspace: bool = False
    #: The toolchain's closing lines follow the call.
    ending: bool = False
    #: What follows the tiling key in the names of its functions.
    after_key: str = ""


class PassStyle(NamedTuple):
    """What decides the flags of a pass, besides its settings, its type and its core."""

    #: The toolchain's option for the vendor's flow that the pass stands in for: "embedded", "standalone" or "pyasc".
    flow: str = ""
    #: Whether the compiler names the halves of a mixed entry, and each core's copy of any other function.
    compiler_adds_suffix: bool = False
    #: Whether the source has only functions for other sources to call.
    is_helper: bool = False
    #: Whether a wrapper ends each entry with the toolchain's closing lines.
    has_ending: bool = False


class Pass(NamedTuple):
    """One object of a kernel."""

    group: EntryGroup
    core: str
    output: str
    #: Whether the preprocessor found the group's entries, so that the image must have them all.
    is_scanned: bool = False
    #: What its wrapper does, if it has one.
    wrapper: WrapperFeatures | None = None
    #: Whether its compiler may deliver a finished image.
    may_be_linked: bool = False
    style: PassStyle = PassStyle()


class PassFiles(NamedTuple):
    """The files that the compiler reads in one pass."""

    #: The file that is compiled.
    main: str
    #: The files that are included ahead of it, in their order. With a wrapper, the user's source is the last.
    included: tuple[str, ...]
    #: The text of each generated file.
    texts: dict[str, str]
