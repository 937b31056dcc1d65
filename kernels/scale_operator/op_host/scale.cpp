// The host side of Scale: its definition, the shape and dtype of its output, and how its work is split.
#include <algorithm>

#include "../op_kernel/scale_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

// The kernel holds four tiles, which fit in a core's unified buffer for either dtype.
constexpr uint32_t TILE_LENGTH = 4096;

static uint64_t DivideRoundingUp(uint64_t value, uint64_t divisor) { return (value + divisor - 1) / divisor; }

static ge::graphStatus TileScale(gert::TilingContext* context) {
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const uint64_t length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    const uint64_t tiles = std::max<uint64_t>(DivideRoundingUp(length, TILE_LENGTH), 1);
    const uint64_t tiles_per_block = DivideRoundingUp(tiles, platform.GetCoreNumAiv());

    ScaleTilingData* tiling = context->GetTilingData<ScaleTilingData>();
    tiling->length = length;
    tiling->block_length = tiles_per_block * TILE_LENGTH;
    tiling->tile_length = TILE_LENGTH;
    // Attributes are numbered in the order of the definition's Attr calls.
    tiling->factor = *context->GetAttrs()->GetFloat(0);

    context->SetBlockDim(DivideRoundingUp(tiles, tiles_per_block));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

static ge::graphStatus InferScaleShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferScaleDataType(gert::InferDataTypeContext* context) {
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}

class Scale : public OpDef {
public:
    explicit Scale(const char* name) : OpDef(name) {
        // Each column of these lists is one binary.
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Attr("factor").AttrType(OPTIONAL).Float(1.0f);

        SetInferShape(InferScaleShape).SetInferDataType(InferScaleDataType);
        AICore().SetTiling(optiling::TileScale);
        AICore().AddConfig("ascend910b").AddConfig("ascend910_93").AddConfig("ascend950");
    }
};

OP_ADD(Scale);

}  // namespace ops
