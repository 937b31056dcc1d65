#include "../op_kernel/arguments.h"
#include "register/op_def_registry.h"

static ge::graphStatus Tile(gert::TilingContext* context) {
    context->GetTilingData<BumpData>()->length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    ASCENDC_TPL_SEL_PARAM(context, static_cast<uint64_t>(context->GetInputDesc(0)->GetDataType()), 20);
    return context->SetBlockDim(1);
}

namespace ops {
class BumpUp : public OpDef {
public:
    explicit BumpUp(const char* name) : OpDef(name) {
        Input("x").DataTypeList({ge::DT_FLOAT16, ge::DT_INT32});
        Output("x").Follow("x");
        Output("before").Follow("x");
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};
OP_ADD(BumpUp);
}  // namespace ops
