"""The keys of a kernel, a CceObject and an AicoreLink."""

from __future__ import annotations

from scons_ascend.errors import AscendError
from scons_ascend.manifest.keys import ARGUMENTS, EACH_KEY, FILTER_KEYS, NEEDS_KEY, TYPE, conditional
from scons_ascend.manifest.schema import (
    BOOLEAN,
    NUMBER,
    PATH,
    PATTERN,
    TEXT,
    WORD,
    ValueType,
    choice,
    layer,
    list_of,
    map_of,
)
from scons_ascend.manifest.variants import variant_keys
from scons_ascend.manifest.yaml_tree import YamlNode
from scons_ascend.model import Located
from scons_ascend.rules.check.keys import check_keys


def _read_tiling_keys(node: YamlNode) -> Located | tuple[int, ...]:
    """Return the word 'auto' with its place, or else the listed keys."""
    if isinstance(node.value, str) and node.value.lower() == "auto":
        return Located("auto", node.at)
    keys: tuple[int, ...] = list_of(NUMBER).read(node)
    if any(key >= 2**64 for key in keys):
        raise AscendError(f"tiling key {max(keys)} does not fit in 64 bits", node.at, "Use a smaller key.")
    if len(set(keys)) < len(keys):
        raise AscendError("a tiling key is listed twice", node.at, "List each key once.")
    return keys


_PYASC_KEYS = {
    "function": TEXT.about("The @asc.jit function. May be left out when the file has one kernel."),
    "arguments": map_of(TEXT).about("A type such as float32* or int32 for each parameter; a value for a ConstExpr."),
    "insert_sync": BOOLEAN.about("Have pyasc insert pipeline synchronisation."),
    "verify_sync": BOOLEAN.about("Have pyasc check the use of queues."),
    "strip_loc": BOOLEAN.about("Drop source locations from pyasc's IR."),
    "matmul_cube_only": BOOLEAN.about("Run Matmul on cube cores alone."),
}
_MLIR_KEYS = {
    "input": choice("hivm", "linalg", "triton").about("The dialect of the input. By default it is detected."),
    "flags": ARGUMENTS.about("Arguments for bishengir-compile."),
}
_COMPILED_KEYS = conditional(
    {
        "sources": list_of(PATTERN).about("Files or globs. A leading '!' takes matches away."),
        "type": TYPE.about("The kernel type. May be left out when the source declares it."),
        "default_type": TYPE.about("The type of the entries that declare none. By default it is inferred."),
        "tiling_keys": ValueType(_read_tiling_keys, list_of(TEXT).schema).about("The keys to build, or 'auto'."),
        "wrapper": BOOLEAN.about("Force the generated entry wrapper on or off."),
        **check_keys("kernel"),
        "pyasc": layer("pyasc", _PYASC_KEYS).about("How a .py source is compiled."),
        "mlir": layer("mlir", _MLIR_KEYS).about("How a .mlir source is compiled."),
        **NEEDS_KEY,
    }
)
_VARIANT_KEYS = {**FILTER_KEYS, **_COMPILED_KEYS}

KERNEL_KEYS = {**_VARIANT_KEYS, **EACH_KEY, **variant_keys(_VARIANT_KEYS)}
OBJECT_KEYS = {"output": PATH, "core": WORD, "soc": WORD, **_COMPILED_KEYS}
IMAGE_KEYS = {"output": PATH, "objects": list_of(PATH), "soc": WORD, **conditional({"type": TYPE})}
