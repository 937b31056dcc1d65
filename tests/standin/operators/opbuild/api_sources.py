"""The aclnn API of each operator: a header and a source."""

import os

from .names import camel_case, first_config, snake_case

ATTRIBUTE_TYPES = {
    "bool": "bool ",
    "int": "int64_t ",
    "float": "double ",
    "str": "char *",
    "listBool": "const aclBoolArray *",
    "listInt": "const aclIntArray *",
    "listFloat": "const aclFloatArray *",
}
RUN_PARAMETERS = ["void *workspace", "uint64_t workspaceSize", "aclOpExecutor *executor", "aclrtStream stream"]

HEADER = """\
#ifndef {guard}
#define {guard}

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {{
#endif

__attribute__((visibility("default")))
{prepare};

__attribute__((visibility("default")))
{run};

#ifdef __cplusplus
}}
#endif

#endif
"""

SOURCE = """\
#include "graph/types.h"
#include "{stem}.h"

extern "C" aclnnStatus NnopbaseRunForWorkspace(void *, uint64_t *);
extern "C" aclnnStatus NnopbaseRunWithWorkspace(void *, aclrtStream, void *, uint64_t);

{prepare} {{
    return NnopbaseRunForWorkspace(*executor, workspaceSize);
}}

{run} {{
    return NnopbaseRunWithWorkspace(executor, stream, workspace, workspaceSize);
}}
"""


def files(operators):
    prefix = os.environ.get("OPS_PROJECT_NAME", "aclnn")
    is_wanted = os.environ.get("OPS_ACLNN_GEN") != "0"
    texts = {}
    for operator in operators:
        stem = f"{prefix}_{snake_case(operator['type'])}"
        function = prefix + operator["type"]
        values = {
            "stem": stem,
            "guard": f"{stem.upper()}_H_",
            "prepare": signature(f"{function}GetWorkspaceSize", parameters(operator)),
            "run": signature(function, RUN_PARAMETERS),
        }
        texts[f"{stem}.h"] = HEADER.format(**values) if is_wanted else ""
        texts[f"{stem}.cpp"] = SOURCE.format(**values) if is_wanted else ""
    return texts


def signature(function, declarations):
    return f"aclnnStatus {function}(\n    " + ",\n    ".join(declarations) + ")"


def parameters(operator):
    config = first_config(operator)
    input_names = {tensor["name"] for tensor in config["inputs"]}
    output_names = {tensor["name"] for tensor in config["outputs"]}
    declarations = []
    for tensor in config["inputs"]:
        if tensor["name"] in output_names:
            declarations.append(f"{tensor_type(tensor)} *{camel_case(tensor['name'])}Ref")
        else:
            declarations.append(f"const {tensor_type(tensor)} *{camel_case(tensor['name'])}{optional_mark(tensor)}")
    for attribute in operator["attributes"]:
        declaration = ATTRIBUTE_TYPES[attribute["type"]] + camel_case(attribute["name"])
        if "*" in declaration:
            declaration += optional_mark(attribute)
        declarations.append(declaration)
    for tensor in config["outputs"]:
        if tensor["name"] in input_names:
            continue
        name = "out" if len(output_names) == 1 else f"{camel_case(tensor['name'])}Out"
        declarations.append(f"const {tensor_type(tensor)} *{name}{optional_mark(tensor)}")
    return [*declarations, "uint64_t *workspaceSize", "aclOpExecutor **executor"]


def tensor_type(tensor):
    return "aclTensorList" if tensor["presence"] == "dynamic" else "aclTensor"


def optional_mark(parameter):
    return "Optional" if parameter["presence"] == "optional" else ""
