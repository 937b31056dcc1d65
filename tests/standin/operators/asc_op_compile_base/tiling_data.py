"""The header that gives a kernel its tiling struct and the GET_TILING_DATA macros."""

import ctypes
import json
import os

from .request import CompileError

LIBRARY = "op_impl/ai_core/tbe/op_tiling/liboptiling.so"

START = "#pragma once\n#include <stdint.h>\n\n"
MACROS = """
#define GET_TILING_DATA_WITH_STRUCT(type, name, address) \\
    type name;                                           \\
    __builtin_memcpy(&name, address, sizeof(type));
#define GET_TILING_DATA_MEMBER(type, member, name, address) \\
    decltype(type::member) name;                            \\
    __builtin_memcpy(&name, address + __builtin_offsetof(type, member), sizeof(name));
"""


def plain_header(structs_by_key):
    return START + MACROS + main_macro(structs_by_key)


def main_macro(structs_by_key):
    text = ""
    for key, struct in structs_by_key.items():
        text += f"#if TILING_KEY_VAR == {key}UL\n"
        text += f"#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT({struct}, name, address)\n#endif\n"
    return text


def registered_header(request, adapter, keys):
    """Return the header for the structs that the tiling library registers, and the size of the largest.

    If there is no library or no struct, an error is logged and the build goes on.
    """
    register = load_libraries(request, adapter)
    default = layout_of(register, request.op_type)
    if not default:
        request.log("ERROR", request.op_type, "do not registe tiling struct!!!")
        # The vendor's header is empty then, so a kernel compiles only if it reads no tiling data.
        return "", 0
    layouts = {key: layout_of(register, f"{request.op_type}_{key}") or default for key in keys}
    all_layouts = [default, *layouts.values()]
    classes = {}
    for layout in all_layouts:
        add_class(register, layout, classes)
    structs_by_key = {key: layout["class_name"] for key, layout in layouts.items()}
    text = START + "".join(classes.values()) + MACROS + main_macro(structs_by_key)
    return text, max(layout["data_size"] for layout in all_layouts)


def load_libraries(request, adapter):
    """An adapter that is named after its operator has its own library. Any other gets all of the installed ones."""
    try:
        register = ctypes.CDLL("libregister.so")
        if os.path.basename(adapter) == f"{request.op_type}.py":
            paths = [f"{os.path.dirname(os.path.realpath(adapter))}/../customize/{LIBRARY}"]
        else:
            paths = [f"{tree}/{LIBRARY}" for tree in os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(":")]
        for path in paths:
            if os.path.exists(path):
                # The function is looked for among what the library itself needs.
                ctypes.CDLL(path).TbeLoadSoAndSaveToRegistry(os.fsencode(path))
            else:
                request.log("WARNING", request.op_type, f"[Main process] Custom tiling so not existed: {path}")
    except (OSError, AttributeError) as error:
        raise CompileError(f"An OSError occurred: {error}") from None
    return register


def layout_of(register, name):
    buffer = ctypes.create_string_buffer(64 * 1024)
    if register.AscendCPyInterfaceGetTilingDefInfo(name.encode(), buffer, ctypes.c_size_t(len(buffer))):
        return json.loads(buffer.value)
    return None


def add_class(register, layout, classes):
    """Add a class's text after that of the classes in it. A nested struct S must be registered as SOp."""
    members = ""
    for field in layout["fields"]:
        if "structType" in field:
            nested = layout_of(register, f"{field['structType']}Op")
            if not nested:
                raise CompileError(f"the nested struct {field['structType']} is not registered")
            add_class(register, nested, classes)
            members += f"    {field['structType']} {field['name']};\n"
        elif "arrSize" in field:
            members += f"    {field['dtype']} {field['name']}[{field['arrSize']}];\n"
        else:
            members += f"    {field['dtype']} {field['name']};\n"
    classes[layout["class_name"]] = f"class {layout['class_name']} {{\npublic:\n{members}}};\n"
