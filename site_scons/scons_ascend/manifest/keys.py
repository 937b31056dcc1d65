"""The keys of a manifest. The reader, SConscript keyword arguments and the editor's schema all come from here."""

from __future__ import annotations

import shlex
from typing import Any

from scons_ascend.errors import AscendError
from scons_ascend.manifest import versions
from scons_ascend.manifest.matrix import MATRIX
from scons_ascend.manifest.schema import (
    BOOLEAN,
    NUMBER,
    PATH,
    PATTERN,
    TEXT,
    WORD,
    ValueType,
    choice,
    choice_schema,
    either,
    layer,
    list_of,
    map_of,
    matching,
    optional,
    record,
)
from scons_ascend.manifest.yaml_tree import YamlNode
from scons_ascend.model import KERNEL_TYPES, Located

#: A tensor's data type: its C type and the vendor's DT_ name.
_DTYPES = {
    "float32": ("float", "DT_FLOAT"),
    "float16": ("half", "DT_FLOAT16"),
    "bfloat16": ("bfloat16_t", "DT_BF16"),
    "bool": ("bool", "DT_BOOL"),
    "int4": ("int4b_t", "DT_INT4"),
    "float8_e5m2": ("fp8_e5m2_t", "DT_FLOAT8_E5M2"),
    "float8_e4m3fn": ("fp8_e4m3fn_t", "DT_FLOAT8_E4M3FN"),
    "hifloat8": ("hifloat8_t", "DT_HIFLOAT8"),
    **{f"{u}int{n}": (f"{u}int{n}_t", f"DT_{u.upper()}INT{n}") for u in ("", "u") for n in (8, 16, 32, 64)},
}
_DTYPES.update(fp32=_DTYPES["float32"], float=_DTYPES["float32"], bf16=_DTYPES["bfloat16"])
_DTYPES.update(fp16=_DTYPES["float16"], half=_DTYPES["float16"])


def _arguments(node: YamlNode) -> tuple[str, ...]:
    """Take list items exactly as typed, and split one string as a shell would."""
    if not isinstance(node.value, str):
        return tuple(list_of(TEXT).read(node))
    try:
        return tuple(shlex.split(TEXT.read(node)))
    except ValueError as error:
        raise AscendError(f"cannot split this into arguments: {error}", node.at, "Write it as a list.") from None


def _define_list(items: tuple[str, ...], node: YamlNode) -> dict[str, str | None]:
    parts = (item.partition("=") for item in items)
    return {MACRO.read(node._replace(value=name)): value if equals else None for name, equals, value in parts}


def _one_line(text: str, node: YamlNode) -> str:
    if "\n" in text.rstrip("\n"):
        raise AscendError("a define's value cannot span lines", node.at, "Put it on one line.")
    return text.rstrip("\n")


def _tensor_defines(tensors: dict[str, dict[str, str]], _: YamlNode) -> dict[str, str]:
    defines = {}
    for name, tensor in tensors.items():
        if "dtype" in tensor:
            defines[f"DTYPE_{name.upper()}"], defines[f"ORIG_DTYPE_{name.upper()}"] = _DTYPES[tensor["dtype"]]
        defines[f"FORMAT_{name.upper()}"] = "FORMAT_" + tensor.get("format", "ND").upper().removeprefix("FORMAT_")
    return defines


def _tiling_keys(node: YamlNode) -> Located | tuple[int, ...]:
    if isinstance(node.value, str) and node.value.lower() == "auto":
        return Located("auto", node.at)
    keys: tuple[int, ...] = list_of(NUMBER).read(node)
    if any(key >> 64 for key in keys):
        raise AscendError(f"tiling key {max(keys)} does not fit in 64 bits", node.at, "Use a smaller key.")
    if len(set(keys)) < len(keys):
        raise AscendError("a tiling key is listed twice", node.at, "List each key once.")
    return keys


def _kernel_type(node: YamlNode) -> Located:
    name = TEXT.read(node).strip().lower().removeprefix("kernel_type_")
    return Located(choice(*KERNEL_TYPES).read(node._replace(value=name)), node.at)


def _soc_words(words: tuple[Located, ...], _: YamlNode) -> tuple[Located, ...]:
    return tuple(Located(name.strip(), word.at) for word in words for name in word.text.split(","))


def _version_range(word: Located, _: YamlNode) -> Located:
    versions.satisfies("0", word)
    return word


def _name(text: str, node: YamlNode) -> Located:
    if len(text.encode()) > 100:
        raise AscendError("this name is longer than 100 bytes", node.at, "Shorten it.")
    return Located(text, node.at)


NAME = matching(
    r"\w[\w+-]*", "a name of letters, digits, '_' and '-' (it becomes a file name in the build folder)"
).then(_name)
MACRO = matching(r"[^\W\d][\w$]*(\([\w, .]*\))?", "a macro name, without -D")
ARGUMENTS = ValueType(_arguments, list_of(TEXT).schema)
DEFINES = either(map_of(optional(TEXT.then(_one_line)), MACRO), list_of(TEXT).then(_define_list))
SOCS = list_of(WORD).then(_soc_words)
TYPE = ValueType(_kernel_type, choice_schema(KERNEL_TYPES, "kernel_type_"))
CANN = WORD.then(_version_range).about("Toolkit versions, such as '>=8.2, <9'.")
_ACL_OPTION = MACRO.then(lambda name, _: "ACL_" + name.upper().removeprefix("ACL_"))
_DTYPE = choice(*_DTYPES)
_TENSOR = either(record({"dtype": _DTYPE, "format": MACRO}), _DTYPE.then(lambda dtype, _: {"dtype": dtype}))

SETTINGS = {
    "defines": DEFINES.about("Macros. null defines one without a value."),
    "tensors": map_of(_TENSOR, MACRO).then(_tensor_defines).about("Short form of DTYPE_*, ORIG_DTYPE_* and FORMAT_*."),
    "include_dirs": list_of(PATH).about("Header folders. {cann} stands for the toolkit."),
    "flags": ARGUMENTS.about("Compiler arguments, appended as they are."),
    "host_flags": ARGUMENTS.about("Arguments for host code alone."),
    "device_flags": ARGUMENTS.about("Arguments for device code alone."),
    "link_flags": ARGUMENTS.about("Linker arguments, appended as they are."),
    "opt_level": choice("0", "1", "2", "3").about("Optimisation level."),
    "debug": BOOLEAN.about("Add debug information."),
    "dump": BOOLEAN.about("Let kernels print."),
    "sanitize": BOOLEAN.about("Build with the toolchain's sanitizer."),
    "auto_sync": BOOLEAN.about("Let the compiler insert pipeline synchronisation."),
    "auto_sync_log": TEXT.about("File that the compiler logs inserted synchronisation to."),
}
_CORES = {core: layer(core, SETTINGS).about(f"Settings for the {core} pass alone.") for core in ("cube", "vec")}
_CONDITIONS = {
    "socs": SOCS.about("Applies to these SoCs. An alias stands for its product line."),
    "cann": CANN,
    "files": list_of(PATTERN).about("Applies to these of the target's sources."),
    "profiles": list_of(WORD).about("Applies to these profiles."),
}


def conditional(fields: dict[str, ValueType]) -> dict[str, ValueType]:
    """Return the settings and ``fields``, and a ``when`` that can hold all of them."""
    inner = {**fields, **SETTINGS, **_CORES}
    return {**inner, "when": list_of(layer("when", {**_CONDITIONS, **inner})).about("Keys that apply conditionally.")}


_ONLY_ON = {"socs": SOCS.about("Skipped on other SoCs. An alias stands for its product line.")}
_NEEDS = {"needs": list_of(WORD).about("Generators that run first. Their folders join the include path.")}
_PYASC = {
    "function": TEXT.about("The @asc.jit function. May be left out when the file has one kernel."),
    "arguments": map_of(TEXT).about("A type such as float32* or int32 for each parameter; a value for a ConstExpr."),
    "insert_sync": BOOLEAN.about("Have pyasc insert pipeline synchronisation."),
    "verify_sync": BOOLEAN.about("Have pyasc check the use of queues."),
    "strip_loc": BOOLEAN.about("Drop source locations from pyasc's IR."),
    "matmul_cube_only": BOOLEAN.about("Run Matmul on cube cores alone."),
}
_MLIR = {
    "input": choice("hivm", "linalg", "triton").about("The pipeline. By default the module's text decides."),
    "flags": ARGUMENTS.about("Arguments for bishengir-compile."),
}
_KERNEL = {
    "sources": list_of(PATTERN).about("Files or globs. A leading '!' takes matches away."),
    "type": TYPE.about("The kernel type. May be left out when the source declares it."),
    "tiling_keys": ValueType(_tiling_keys, list_of(TEXT).schema).about("A list of keys, or 'auto'."),
    "wrapper": BOOLEAN.about("Force the generated entry wrapper on or off."),
    "check": PATTERN.about("Python file whose check(kernel) 'scons check' runs."),
    "pyasc": layer("pyasc", _PYASC).about("How a .py source is compiled."),
    "mlir": layer("mlir", _MLIR).about("How a .mlir source is compiled."),
    **_NEEDS,
}
ACL_OPTIONS = either(map_of(TEXT, _ACL_OPTION), matching("true|True", "a mapping, or true").then(lambda *_: {}))
_JOINED = {
    "sources": list_of(PATTERN).about("Files with both host and device code."),
    "host_sources": list_of(PATTERN).about("Files for the host compiler alone."),
    "kernels": list_of(WORD).about("Kernels to embed, with generated launchers."),
    "libraries": list_of(WORD).about("Libraries of this project to link."),
    "uses": list_of(WORD).about("Outside packages, such as torch_npu, mindspore or atb."),
    "type": TYPE.about("The type of the kernels in 'sources' that declare none."),
    "flow": choice("auto", "asc", "cce")
    .then(lambda text, node: Located(text, node.at))
    .about("How 'sources' compile."),
    "separable": BOOLEAN.about("Let device code call across files."),
    "precompiled_header": PATTERN.about("Included ahead of each host source."),
    "acl_options": ACL_OPTIONS.about("Generate a once-only aclSetCompileopt set-up."),
    "rpath": list_of(TEXT).about("More run-time library folders."),
    **_NEEDS,
}
USES = map_of(
    layer(
        "uses",
        {
            "python_package": MACRO.about("Its folder is {root}."),
            "variable": TEXT.about("An environment variable that names {root}."),
            "folders": list_of(PATH).about("Where else {root} may be."),
            "optional": BOOLEAN.about("Its users build without it where it is not found."),
            "uses": list_of(WORD),
            **{key: list_of(PATH) for key in ("include_dirs", "library_dirs")},
            "libraries": list_of(TEXT),
            "python_libraries": list_of(TEXT).about("Linked into Python modules only, where present."),
            **{key: SETTINGS[key] for key in ("defines", "flags", "link_flags")},
            "abi": choice("0", "1").about("Its _GLIBCXX_USE_CXX11_ABI."),
            "abi_from": TEXT.about("Python code that prints that value."),
        },
    ),
    NAME,
)
_VALUE_NAME = matching(r"[\w+-]+", "a value of letters, digits, '_' and '-'")
_AXIS = either(map_of(layer("variant", {**_ONLY_ON, **conditional(_KERNEL)}), _VALUE_NAME), list_of(_VALUE_NAME))
_COMBINATIONS = list_of(map_of(list_of(WORD), WORD))

#: For each kind of target: the manifest's section, and the keys of one target.
TARGETS: dict[str, tuple[str, dict[str, ValueType]]] = {
    "generator": (
        "generated",
        {
            "command": ARGUMENTS.about("Runs in the manifest's folder and writes into {out}."),
            "inputs": list_of(PATTERN).about("Files or globs that it reads."),
            "outputs": list_of(WORD).about("Files or globs that it writes, relative to {out}."),
            "install": matching(r"(?!/)(?!(.*/)?\.\.(/|$)).+", "a folder inside the prefix").about(
                "Where 'install' puts {out}."
            ),
            "environment": list_of(TEXT).about("Environment variables that it reads."),
            **_ONLY_ON,
            **_NEEDS,
        },
    ),
    "kernel": (
        "kernels",
        {
            **_ONLY_ON,
            **conditional(_KERNEL),
            "variants": map_of(_AXIS, WORD).about("Axes. Each combination of values is a target."),
            "exclude": _COMBINATIONS.about("Combinations to leave out."),
            "only": _COMBINATIONS.about("Combinations to keep; all others are left out."),
        },
    ),
    "library": (
        "libraries",
        {
            "kind": list_of(choice("shared", "static", "python")).about("One or several."),
            **_ONLY_ON,
            **conditional(_JOINED),
            "headers": list_of(PATTERN).about("Headers that 'install' copies."),
        },
    ),
    "program": ("programs", {**_ONLY_ON, **conditional(_JOINED)}),
}

#: The two primitives, which only a SConscript can declare.
PRIMITIVES: dict[str, dict[str, ValueType]] = {
    "object": {"output": PATH, "core": WORD, "soc": WORD, **conditional(_KERNEL)},
    "image": {"output": PATH, "objects": list_of(PATH), "soc": WORD, **conditional({"type": TYPE})},
}

_MANIFEST: dict[str, Any] = {
    "socs": SOCS.about("Built when nothing else names a SoC."),
    "fallback": WORD.about("Built instead, with a notice, when no toolkit is installed."),
    "cann": CANN,
    "manifests": list_of(PATTERN).about("More files of this form."),
    "toolchains": list_of(PATTERN).about("Folders of toolchain files, searched before the shipped ones."),
    "uses": USES.about("Outside packages that libraries can use."),
    "matrix": MATRIX.about("CI jobs. Axes, include and exclude mean what they mean in GitHub Actions."),
    "defaults": layer("defaults", conditional({})).about("Settings for this file and the files that it lists."),
    "profiles": map_of(layer("profile", {"extends": WORD, **conditional({})}), NAME).about("Named sets of settings."),
    **{section: map_of(layer(kind, fields), NAME) for kind, (section, fields) in TARGETS.items()},
}
MANIFEST = record(_MANIFEST)
