"""Small operator folders. Each operator computes y = x * factor, one element at a time, on a single block.

Tiling picks the first key for fewer than 64 elements, and the last key otherwise.
"""

import re
from dataclasses import dataclass
from pathlib import Path

GE_TYPES = {"float32": "ge::DT_FLOAT", "float16": "ge::DT_FLOAT16", "int32": "ge::DT_INT32", "int64": "ge::DT_INT64"}


@dataclass(frozen=True)
class Operator:
    type: str = "Scale"
    #: One binary each.
    dtypes: tuple = ("float32",)
    #: With none the kernel tests no key, and so has the key 0.
    keys: tuple = (1, 2)
    #: Keys come from template arguments instead: 0, 1, 2 and so on, as many as there are `keys`.
    templated: bool = False
    #: Such as "MIX_AIC_1_2". With None the kernel declares no type.
    kernel_type: str | None = "AIV_ONLY"
    #: The kernel calls empty functions of these names, such as "Mmad", "Add" and "SyncAll". If it declares no type,
    #: the stand-in infers one from them.
    calls: tuple = ()
    #: "macros" for BEGIN_TILING_DATA_DEF, or "plain" for a struct that host and kernel share.
    tiling: str = "macros"
    #: Adds the optional input `bias`, the required attribute `mode` and the optional ones `axes` and `exact`.
    extras: bool = False
    socs: tuple = ("ascend910b", "ascend910_93")
    #: Three host sources that use IMPL_OP_OPTILING and its kin, instead of one whose OpDef names the functions.
    split_host: bool = False

    @property
    def name(self):
        return re.sub(r"(?<!^)([A-Z])", r"_\1", self.type).lower()

    def files(self):
        """Return the texts by their paths inside the operator's folder."""
        files = {f"op_kernel/{self.name}.cpp": _kernel(self), f"op_kernel/{self.name}_loop.h": _loop(self)}
        if self.tiling == "macros":
            files[f"op_host/{self.name}_tiling.h"] = _registered_struct(self)
        else:
            files[f"op_kernel/{self.name}_tiling.h"] = _plain_struct(self)
        if self.templated:
            files[f"op_kernel/{self.name}_keys.h"] = _template_keys(self)
        if self.split_host:
            files[f"op_host/{self.name}_def.cpp"] = _definition(self)
            files[f"op_host/{self.name}_tiling.cpp"] = _tiling(self)
            files[f"op_host/{self.name}_infershape.cpp"] = _inference(self)
        else:
            files[f"op_host/{self.name}.cpp"] = "\n".join([_tiling(self), _inference(self), _definition(self)])
        return files

    def write(self, parent):
        """Write the operator's folder inside `parent`, and return it."""
        folder = Path(parent) / self.name
        for path, text in self.files().items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
        return folder


def _registered_struct(operator):
    return f"""\
#pragma once
#include "register/tilingdata_base.h"

namespace optiling {{
BEGIN_TILING_DATA_DEF({operator.type}Tiling)
TILING_DATA_FIELD_DEF(float, factor);
TILING_DATA_FIELD_DEF(uint64_t, count);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS({operator.type}, {operator.type}Tiling)
}}
"""


def _plain_struct(operator):
    return f"""\
#pragma once
#include <stdint.h>

struct {operator.type}Tiling {{
    float factor;
    uint64_t count;
}};
"""


def _template_keys(operator):
    variants = ", ".join(map(str, operator.keys))
    return f"""\
#pragma once
#include "ascendc/host_api/tiling/template_argument.h"

ASCENDC_TPL_ARGS_DECL({operator.type},
                      ASCENDC_TPL_UINT_DECL(VARIANT, ASCENDC_TPL_8_BW, ASCENDC_TPL_UI_LIST, {variants}));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(VARIANT, ASCENDC_TPL_UI_LIST, {variants})));
"""


def _tiling(operator):
    includes = '#include "register/op_impl_registry.h"\n'
    if operator.tiling == "macros":
        includes += f'#include "{operator.name}_tiling.h"\n'
        store = f"""\
    {operator.type}Tiling data;
    data.set_factor(factor);
    data.set_count(count);
    data.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(data.GetDataSize());"""
    else:
        includes += f'#include "../op_kernel/{operator.name}_tiling.h"\n'
        store = f"    *context->GetTilingData<{operator.type}Tiling>() = {{factor, count}};"

    keys = operator.keys or (0,)
    key = "choice"
    if operator.templated:
        includes += f'#include "../op_kernel/{operator.name}_keys.h"\n'
        key = "GET_TPL_TILING_KEY(choice)"
    registration = ""
    if operator.split_host:
        registration = f"IMPL_OP_OPTILING({operator.type}).Tiling(Tile{operator.type});\n"
    return f"""\
{includes}
namespace optiling {{
static ge::graphStatus Tile{operator.type}(gert::TilingContext* context) {{
    const uint64_t count = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    const float factor = *context->GetAttrs()->GetAttrPointer<float>(0);
{store}
    const uint64_t choice = count < 64 ? {keys[0]} : {keys[-1]};
    context->SetTilingKey({key});
    context->SetBlockDim(1);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}}
{registration}}}
"""


def _inference(operator):
    registration = ""
    if operator.split_host:
        registration = f"IMPL_OP_INFERSHAPE({operator.type}).InferShape(Infer{operator.type});\n"
    return f"""\
#include "register/op_impl_registry.h"

namespace ops {{
static ge::graphStatus Infer{operator.type}(gert::InferShapeContext* context) {{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}}
{registration}}}
"""


def _definition(operator):
    dtypes = ", ".join(GE_TYPES[dtype] for dtype in operator.dtypes)
    formats = ", ".join("ge::FORMAT_ND" for _ in operator.dtypes)
    columns = f".DataType({{{dtypes}}}).Format({{{formats}}})"
    statements = [
        f'Input("x").ParamType(REQUIRED){columns}',
        f'Output("y").ParamType(REQUIRED){columns}',
        'Attr("factor").AttrType(OPTIONAL).Float(2.0)',
    ]
    if operator.extras:
        statements += [
            f'Input("bias").ParamType(OPTIONAL){columns}',
            'Attr("mode").AttrType(REQUIRED).String()',
            'Attr("axes").AttrType(OPTIONAL).ListInt({0, 1})',
            'Attr("exact").AttrType(OPTIONAL).Bool(true)',
        ]
    if not operator.split_host:
        statements += [f"SetInferShape(Infer{operator.type})", f"AICore().SetTiling(optiling::Tile{operator.type})"]
    statements += [f'AICore().AddConfig("{soc}")' for soc in operator.socs]
    body = "".join(f"        this->{statement};\n" for statement in statements)
    return f"""\
#include "register/op_def_registry.h"

namespace ops {{
class {operator.type} : public OpDef {{
public:
    explicit {operator.type}(const char* name) : OpDef(name) {{
{body}    }}
}};
OP_ADD({operator.type});
}}
"""


def _loop(operator):
    return f"""\
#pragma once

template <int Variant, class Element>
__aicore__ inline void {operator.name}_loop(GM_ADDR x, GM_ADDR y, float factor, uint64_t count) {{
    for (uint64_t index = 0; index < count; ++index) {{
        ((__gm__ Element*)y)[index] = ((__gm__ Element*)x)[index] * factor;
    }}
}}
"""


def _kernel(operator):
    includes = f'#include "kernel_operator.h"\n#include "{operator.name}_loop.h"\n'
    statements = []
    if operator.kernel_type:
        statements.append(f"KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{operator.kernel_type});")
    for name in operator.calls:
        includes += f"namespace marks {{ __aicore__ inline void {name}() {{}} }}\n"
        statements.append(f"marks::{name}();")
    if operator.tiling == "plain":
        includes += f'#include "{operator.name}_tiling.h"\n'
        statements.append(f"REGISTER_TILING_DEFAULT({operator.type}Tiling);")
    statements.append("GET_TILING_DATA(data, tiling);")

    def call(variant):
        return f"{operator.name}_loop<{variant}, DTYPE_X>(x, y, data.factor, data.count);"

    head = 'extern "C"'
    if operator.templated:
        includes += f'#include "{operator.name}_keys.h"\n'
        head = "template <int VARIANT>"
        statements.append(call("VARIANT"))
    elif operator.keys:
        statements += [f"if (TILING_KEY_IS({key})) {call(key)}" for key in operator.keys]
    else:
        statements.append(call(0))
    inputs = "GM_ADDR x, GM_ADDR bias" if operator.extras else "GM_ADDR x"
    body = "".join(f"    {statement}\n" for statement in statements)
    return f"""\
{includes}
{head} __global__ __aicore__ void {operator.name}({inputs}, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {{
{body}}}
"""
