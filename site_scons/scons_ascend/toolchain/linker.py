"""What is known of the linker behind a compiler driver. identify.py finds it out."""

from typing import NamedTuple


class Linker(NamedTuple):
    """The defaults describe a linker of which nothing is known."""

    #: Whether it has --dependency-file.
    lists_its_reads: bool = False
    #: Whether it has --trace.
    traces_its_reads: bool = False
    #: Whether it has --default-symver.
    versions_symbols: bool = False
    #: The folders that the driver has it search after those of -L, with those of LIBRARY_PATH among them.
    library_dirs: tuple[str, ...] = ()
