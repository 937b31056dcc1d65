"""Device instructions for an object that is only read, to infer a kernel's type, and never linked.

The host compiler's code is replaced with a scalar instruction, and one for each kind of API call that the source makes.
"""

import struct

#: The compiles for an inference have this flag.
MARK = "-D__GET_CODE_CHANNEL__"
_SCALAR = 0x07000000
_SYNC = 0x41F00000
_MATRIX = 0xF0000000
_VECTOR = {"c220": 0x90000000, "c310": 0x15000000}
_SYNC_CALLS = ("SyncAll", "CrossCoreSetFlag", "CrossCoreWaitFlag")
_CUBE_CALLS = ("Mmad", "LoadData", "Fixpipe")
_VECTOR_CALLS = ("Add", "Adds", "Mul", "Muls", "Relu", "Cast", "Duplicate")


def replace_code(built, arch):
    """The object must have been compiled with -O0, so that each function that it calls has a symbol."""
    _, family, core = arch.split("-")
    names = " ".join(symbol.name for symbol in built.symbols)

    def calls(functions):
        return any(f"{len(function)}{function}" in names for function in functions)

    words = [_SCALAR]
    if calls(_SYNC_CALLS):
        words.append(_SYNC)
    # The real headers leave out what the core cannot do.
    if core == "cube" and calls(_CUBE_CALLS):
        words.append(_MATRIX)
    if core == "vec" and calls(_VECTOR_CALLS):
        words.append(_VECTOR[family])
    built.replace_code(struct.pack(f"<{len(words)}I", *words))
