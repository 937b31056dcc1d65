"""The top-level keys of a manifest, and the settings that targets share. Each kind of target has its own keys.py.

The reader, the keyword arguments of a SConscript and the editor's schema all come from these definitions.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping

from scons_ascend.errors import AscendError
from scons_ascend.manifest import versions
from scons_ascend.manifest.matrix import MATRIX
from scons_ascend.manifest.project import DeclarableKind
from scons_ascend.manifest.schema import (
    BOOLEAN,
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
from scons_ascend.manifest.variables import HELP, SOC_VERSION
from scons_ascend.manifest.yaml_tree import YamlNode
from scons_ascend.model import KERNEL_TYPES, NOTHING, Located, SettingsLayer

_MAX_NAME_BYTES = 100

#: For each name of a tensor's data type: its C type, and the vendor's DT_ name.
_DTYPES = {
    "float32": ("float", "DT_FLOAT"),
    "float16": ("half", "DT_FLOAT16"),
    "bfloat16": ("bfloat16_t", "DT_BF16"),
    "bool": ("bool", "DT_BOOL"),
    "int4": ("int4b_t", "DT_INT4"),
    "float8_e5m2": ("fp8_e5m2_t", "DT_FLOAT8_E5M2"),
    "float8_e4m3fn": ("fp8_e4m3fn_t", "DT_FLOAT8_E4M3FN"),
    "hifloat8": ("hifloat8_t", "DT_HIFLOAT8"),
    "int8": ("int8_t", "DT_INT8"),
    "int16": ("int16_t", "DT_INT16"),
    "int32": ("int32_t", "DT_INT32"),
    "int64": ("int64_t", "DT_INT64"),
    "uint8": ("uint8_t", "DT_UINT8"),
    "uint16": ("uint16_t", "DT_UINT16"),
    "uint32": ("uint32_t", "DT_UINT32"),
    "uint64": ("uint64_t", "DT_UINT64"),
    "fp32": ("float", "DT_FLOAT"),
    "float": ("float", "DT_FLOAT"),
    "bf16": ("bfloat16_t", "DT_BF16"),
    "fp16": ("half", "DT_FLOAT16"),
    "half": ("half", "DT_FLOAT16"),
}


def _read_arguments(node: YamlNode) -> tuple[str, ...]:
    """Take list items exactly as typed, and split one string as a shell would."""
    if not isinstance(node.value, str):
        return tuple(list_of(TEXT).read(node))
    try:
        return tuple(shlex.split(TEXT.read(node)))
    except ValueError as error:
        raise AscendError(f"cannot split this into arguments: {error}", node.at, "Write it as a list.") from None


def _defines_from_list(items: tuple[str, ...], node: YamlNode) -> dict[str, str | None]:
    defines: dict[str, str | None] = {}
    for item in items:
        name, equals_sign, value = item.partition("=")
        macro = MACRO.read(node._replace(value=name))
        defines[macro] = value if equals_sign else None
    return defines


def _one_line(text: str, node: YamlNode) -> str:
    text = text.rstrip("\n")
    if "\n" in text:
        raise AscendError("a define's value cannot span lines", node.at, "Put it on one line.")
    return text


def _defines_from_tensors(tensors: dict[str, dict[str, str]], _: YamlNode) -> dict[str, str]:
    defines = {}
    for name, tensor in tensors.items():
        if "dtype" in tensor:
            c_type, vendor_name = _DTYPES[tensor["dtype"]]
            defines[f"DTYPE_{name.upper()}"] = c_type
            defines[f"ORIG_DTYPE_{name.upper()}"] = vendor_name
        tensor_format = tensor.get("format", "ND").upper().removeprefix("FORMAT_")
        defines[f"FORMAT_{name.upper()}"] = f"FORMAT_{tensor_format}"
    return defines


_KERNEL_TYPE_NAME = choice(*KERNEL_TYPES)


def _read_kernel_type(node: YamlNode) -> Located:
    name = TEXT.read(node).strip().lower().removeprefix("kernel_type_")
    return Located(_KERNEL_TYPE_NAME.read(node._replace(value=name)), node.at)


def _split_at_commas(words: tuple[Located, ...], _: YamlNode) -> tuple[Located, ...]:
    names = []
    for word in words:
        names += [Located(name.strip(), word.at) for name in word.text.split(",")]
    return tuple(names)


def _checked_version_range(word: Located, _: YamlNode) -> Located:
    # Comparing any version with it raises an error if it is no range.
    versions.satisfies("0", word)
    return word


def _short_enough_name(text: str, node: YamlNode) -> Located:
    if len(text.encode()) > _MAX_NAME_BYTES:
        raise AscendError(f"this name is longer than {_MAX_NAME_BYTES} bytes", node.at, "Shorten it.")
    return Located(text, node.at)


def _unreserved_option_name(name: str, node: YamlNode) -> str:
    if name in HELP or name == SOC_VERSION:
        raise AscendError(f"'{name}' is a variable of the tool", node.at, "Give the option another name.")
    return name


def _checked_option(option: SettingsLayer, node: YamlNode) -> SettingsLayer:
    if option.values.get("choices") == ():
        raise AscendError("this option has no choices", node.at, "Add some, or leave 'choices' out for a switch.")
    choices = [value.lower() for value in option.values.get("choices", ())]
    if len(set(choices)) < len(choices):
        raise AscendError("a choice is listed twice", node.at, "List each once. Letter case does not count.")
    return option


def _some_values(values: tuple[Located, ...], node: YamlNode) -> tuple[Located, ...]:
    if not values:
        raise AscendError("no value is given here, so this can never hold", node.at, "Name one, such as true.")
    return values


def _with_acl_prefix(name: str, _: YamlNode) -> str:
    return "ACL_" + name.upper().removeprefix("ACL_")


_NAME_RULE = "a name of letters, digits, '_' and '-' (it becomes a file name in the build folder)"
NAME = matching(r"\w[\w+-]*", _NAME_RULE).then(_short_enough_name)
MACRO = matching(r"[^\W\d][\w$]*(\([\w, .]*\))?", "a macro name, without -D")
ARGUMENTS = ValueType(_read_arguments, list_of(TEXT).schema)
DEFINES = either(map_of(optional(TEXT.then(_one_line)), MACRO), list_of(TEXT).then(_defines_from_list))
SOCS = list_of(WORD).then(_split_at_commas)
TYPE = ValueType(_read_kernel_type, choice_schema(KERNEL_TYPES, "kernel_type_"))
CANN = WORD.then(_checked_version_range).about("Toolkit versions, such as '>=8.2, <9'.")
#: A mapping of options, or 'true' for the toolchain's alone.
ACL_OPTIONS = either(
    map_of(TEXT, MACRO.then(_with_acl_prefix)),
    matching("true|True", "a mapping, or true").then(lambda text, node: {}),
)

_DTYPE = choice(*_DTYPES)
_TENSOR = either(record({"dtype": _DTYPE, "format": MACRO}), _DTYPE.then(lambda dtype, node: {"dtype": dtype}))
_TENSORS = map_of(_TENSOR, MACRO).then(_defines_from_tensors)

SETTINGS = {
    "defines": DEFINES.about("Macros. null defines one without a value."),
    "tensors": _TENSORS.about("Short form of DTYPE_*, ORIG_DTYPE_* and FORMAT_*."),
    "include_dirs": list_of(PATH).about("Header folders. {cann} stands for the toolkit."),
    "flags": ARGUMENTS.about("Compiler arguments, passed exactly as typed."),
    "host_flags": ARGUMENTS.about("Arguments for host code alone."),
    "device_flags": ARGUMENTS.about("Arguments for device code alone."),
    "link_flags": ARGUMENTS.about("Linker arguments, passed exactly as typed."),
    "opt_level": choice("0", "1", "2", "3").about("Optimisation level."),
    "debug": BOOLEAN.about("Add debug information."),
    "dump": BOOLEAN.about("Let kernels print."),
    "sanitize": BOOLEAN.about("Build with the toolchain's sanitizer."),
    "auto_sync": BOOLEAN.about("Let the compiler insert pipeline synchronisation."),
    "auto_sync_log": TEXT.about("A file in which the compiler lists the synchronisation that it inserted."),
    "padded_reads": BOOLEAN.about("On the CPU, let a DataCopy read up to 31 bytes beyond a tensor."),
    "hazards": choice("error", "warn", "off").about(
        "What happens when a run on the CPU finds a race or an undefined use."
    ),
}
_SETTINGS_PER_CORE = {
    "cube": layer("cube", SETTINGS).about("Settings for the cube pass alone."),
    "vec": layer("vec", SETTINGS).about("Settings for the vec pass alone."),
}
_TARGET_CONDITIONS = {
    "socs": SOCS.about("Applies to these SoCs. An alias stands for its product line."),
    "cann": CANN,
    "profiles": list_of(WORD).about("Applies to these profiles."),
    "options": map_of(list_of(WORD).then(_some_values), WORD).about("Applies if each option has one of these values."),
}
_CONDITIONS = {**_TARGET_CONDITIONS, "files": list_of(PATTERN).about("Applies to these of the target's sources.")}

#: The keys that decide whether a target is built at all.
FILTER_KEYS = {
    "socs": SOCS.about("The target is skipped on other SoCs. An alias stands for its product line."),
    "if": layer("if", _TARGET_CONDITIONS).about("The target is skipped unless all these conditions hold."),
}
EACH_KEY = {"each": list_of(PATTERN).about("Files or globs. One target is made for each file.")}
NEEDS_KEY = {"needs": list_of(WORD).about("Generators that run first. Their folders are searched for headers.")}

_PACKAGE_KEYS = {
    "python_package": MACRO.about("A Python package whose folder is {root}."),
    "variable": TEXT.about("An environment variable that names {root}."),
    "folders": list_of(PATH).about("Other folders that may be {root}."),
    "optional": BOOLEAN.about("If it is not found, targets build without it."),
    "uses": list_of(WORD).about("Other outside packages that it needs."),
    "include_dirs": list_of(PATH).about("Its header folders."),
    "library_dirs": list_of(PATH).about("Its library folders."),
    "libraries": list_of(TEXT).about("The libraries to link."),
    "python_libraries": list_of(TEXT).about("Libraries to link into Python modules only, if they exist."),
    "defines": SETTINGS["defines"],
    "flags": SETTINGS["flags"],
    "link_flags": SETTINGS["link_flags"],
    "abi": choice("0", "1").about("Its _GLIBCXX_USE_CXX11_ABI."),
    "abi_from": TEXT.about("Python code that prints the value of 'abi'."),
    "cxx_standard": choice("17", "20", "23").about("The C++ standard that its headers need."),
    "cxx_standard_from": PATH.about("A CMake file of the package that sets CXX_STANDARD."),
    "framework": BOOLEAN.about("Users install it themselves, so a wheel checks its version and never bundles it."),
    "version_files": list_of(TEXT).about("The files that may state a framework's version, from {root}."),
}
USES = map_of(layer("uses", _PACKAGE_KEYS), NAME)

_OPTION_NAME = matching(r"[^\W\d]\w*", "a name of letters, digits and '_'").then(_unreserved_option_name)
_OPTION_KEYS = {
    "default": WORD.about("By default a switch is off, and any other option has its first choice."),
    "choices": list_of(matching(r"[\w.+-]+", "a value of letters, digits, '_', '.' and '-'")).about(
        "Its allowed values."
    ),
    "help": TEXT.about("Its description in 'scons -h'."),
}
_OPTIONS = map_of(layer("option", _OPTION_KEYS).then(_checked_option), _OPTION_NAME)


def conditional(
    own_keys: dict[str, ValueType], more_conditions: Mapping[str, ValueType] = NOTHING
) -> dict[str, ValueType]:
    """Return ``own_keys`` and the settings, and a ``when`` that can hold all of them."""
    unconditional = {**own_keys, **SETTINGS, **_SETTINGS_PER_CORE}
    when = list_of(layer("when", {**_CONDITIONS, **more_conditions, **unconditional}))
    return {**unconditional, "when": when.about("Keys that apply only if some conditions hold.")}


def manifest_type(kinds: Iterable[DeclarableKind]) -> ValueType:
    """Return the type of a whole manifest, with a section for each kind of target."""
    defaults = layer("defaults", conditional({}))
    profile = layer("profile", {"extends": WORD.about("The profile that this one starts from."), **conditional({})})
    top_level_keys = {
        "socs": SOCS.about("The SoCs to build for when nothing else names one."),
        "fallback": WORD.about("The SoC to use in place of 'socs' when no toolkit is installed."),
        "cann": CANN,
        "manifests": list_of(PATTERN).about("More manifests to read, as files or globs."),
        "toolchains": list_of(PATTERN).about("Folders of toolchain files, searched before the shipped ones."),
        "options": _OPTIONS.about("The project's own variables, for 'if' and 'when' to test."),
        "uses": USES.about("Outside packages that libraries can use."),
        "matrix": MATRIX.about("CI jobs. Axes, include and exclude mean what they mean in GitHub Actions."),
        "defaults": defaults.about("Settings for this file and the files that it lists."),
        "profiles": map_of(profile, NAME).about("Named sets of settings."),
    }
    for kind in kinds:
        if kind.section:
            targets = map_of(layer(kind.name, kind.keys()), NAME)
            top_level_keys[kind.section] = targets.about(f"Each {kind.name}, by its name.")
    return record(top_level_keys)
