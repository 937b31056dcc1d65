"""The prototypes that declare operators to a graph compiler."""

import os

from .names import first_config, snake_case

INPUT_MACROS = {"required": "INPUT", "optional": "OPTIONAL_INPUT", "dynamic": "DYNAMIC_INPUT"}
OUTPUT_MACROS = {"required": "OUTPUT", "optional": "OUTPUT", "dynamic": "DYNAMIC_OUTPUT"}

HEADER = """\
#ifndef {guard}
#define {guard}

#include "graph/operator_reg.h"
#include "register/op_impl_registry.h"

namespace ge {{

{prototypes}
}}

#endif
"""


def files(operators):
    if os.environ.get("OPS_PROTO_SEPARATE") != "1":
        return header_and_source("op_proto", ".cc", operators)
    texts = {}
    for operator in operators:
        texts |= header_and_source(f"{snake_case(operator['type'])}_proto", ".cpp", [operator])
    return texts


def header_and_source(stem, source_suffix, operators):
    header = HEADER.format(guard=f"{stem.upper()}_H_", prototypes="\n".join(map(prototype, operators)))
    return {f"{stem}.h": header, stem + source_suffix: f'#include "{stem}.h"\n'}


def prototype(operator):
    config = first_config(operator)
    calls = [f"REG_OP({operator['type']})"]
    for macros, tensors in ((INPUT_MACROS, config["inputs"]), (OUTPUT_MACROS, config["outputs"])):
        calls += [f"{macros[tensor['presence']]}({tensor['name']}, ge::TensorType::ALL())" for tensor in tensors]
    calls += map(attribute_call, operator["attributes"])
    calls.append(f"OP_END_FACTORY_REG({operator['type']});\n")
    return "\n    .".join(calls)


def attribute_call(attribute):
    name, kind, default = attribute["name"], attribute["type"], attribute["default"]
    type_name = "String" if kind == "str" else kind[0].upper() + kind[1:]
    if attribute["presence"] == "required" or default is None:
        return f"REQUIRED_ATTR({name}, {type_name})"
    if kind == "str":
        default = f'"{default}"'
    elif kind.startswith("list"):
        default = "{" + default.strip("[]") + "}"
    return f"ATTR({name}, {type_name}, {default})"
