"""Read a kernel's keys, types and plain tiling structs from its preprocessed text. Keys are decimal text."""

import re
from typing import NamedTuple

from .request import CompileError
from .template_keys import template_arguments


class Kernel(NamedTuple):
    keys: list
    #: By key, such as "KERNEL_TYPE_AIV_ONLY". It is empty for a kernel that declares no type.
    types: dict
    #: By key. It is empty unless the entry is a template.
    template_arguments: dict
    #: By key. It is empty unless the kernel registers a plain struct.
    structs: dict


def scan(request, compiler, source):
    text = compiler.scan(source)
    if "__enable_feature_for_compile_deterministic" in text or '"TILING_KEY_LIST"' in text:
        raise CompileError("the stand-in knows neither ENABLE_DETERMINISTIC nor TILING_KEY_LIST")
    arguments = template_arguments(text)
    keys = list(arguments or dict.fromkeys(re.findall(r"g_tilingKey == \((\d+)", text))) or ["0"]
    if request.chosen_keys:
        keys = [key for key in keys if key in request.chosen_keys]
        if not keys:
            raise CompileError("None of the given tiling keys are in the supported list.")
    return Kernel(keys, types_by_key(text, keys), arguments, structs_by_key(compiler, text, keys, bool(arguments)))


def types_by_key(text, keys):
    declared = dict(re.findall(r"__enable_feature_for_compile_(default|\d+)[a-zA-Z]*\s*=\s*(\w+)\s*;", text))
    if not declared:
        return {}
    types = {}
    for key in keys:
        types[key] = declared.get(key, declared.get("default"))
        if not types[key]:
            raise CompileError(f"tiling key {key} has no kernel type, and there is no default")
    return types


def structs_by_key(compiler, text, keys, is_template):
    default = re.search(r"__enable_custom_tiling\s*([\w:]+)\s*=\s*default;", text)
    if not default:
        return {}
    structs = dict.fromkeys(keys, default[1])
    if is_template:
        return structs
    # The preprocessor evaluates the conditions. It is run even if there are none.
    questions = ""
    for struct, condition in re.findall(r'__enable_custom_tiling\s*([\w:]+)\s*=\s*"(.*)";', text):
        for key in keys:
            test = condition.replace("TILING_KEY_VAR", f"TILING_KEY_VAR_{key}")
            questions += f"#if {test}\nchosen {key} {struct}\n#endif\n"
    macros = [f"-DTILING_KEY_VAR_{key}={key}UL" for key in keys]
    answers = compiler.preprocess("_tiling_key_tiling_struct", questions, macros)
    return structs | dict(re.findall(r"^chosen (\d+) (\S+)", answers, re.MULTILINE))
