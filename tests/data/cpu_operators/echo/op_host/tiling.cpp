// Puts what host code sees into the tiling data. The attribute "mode" makes it go wrong in a chosen way.
#include "log/log.h"
#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(Chip)
TILING_DATA_FIELD_DEF(uint8_t, cores);
TILING_DATA_FIELD_DEF(uint32_t, ub);
TILING_DATA_FIELD_DEF(uint8_t, inputs);
END_TILING_DATA_DEF
REGISTER_TILING_DATA_CLASS(ChipOp, Chip)

BEGIN_TILING_DATA_DEF(EchoData)
TILING_DATA_FIELD_DEF(int8_t, count);
TILING_DATA_FIELD_DEF_STRUCT(Chip, chip);
TILING_DATA_FIELD_DEF(uint8_t, percent);
TILING_DATA_FIELD_DEF_ARR(int16_t, 2, axes);
TILING_DATA_FIELD_DEF(int64_t, size);
END_TILING_DATA_DEF
REGISTER_TILING_DATA_CLASS(Echo, EchoData)

BEGIN_TILING_DATA_DEF(WideData)
TILING_DATA_FIELD_DEF(int64_t, count);
END_TILING_DATA_DEF
REGISTER_TILING_DATA_CLASS(Echo_2, WideData)

struct Facts {
    uint64_t ub;
};

static ge::graphStatus Prepare(gert::TilingParseContext* context) {
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, context->GetCompiledInfo<Facts>()->ub);
    return ge::GRAPH_SUCCESS;
}

static void Save(TilingDef& data, gert::TilingContext* context) {
    data.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(data.GetDataSize());
}

static ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::RuntimeAttrs* attributes = context->GetAttrs();
    const std::string mode = attributes->GetStr(2);
    OP_CHECK_IF(mode == "refuse", OP_LOGE(context, "no mode %s", mode.c_str()), return ge::GRAPH_FAILED);
    if (mode == "crash") __builtin_trap();

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    context->SetBlockDim(mode == "no blocks" ? 0 : 1);
    context->GetWorkspaceSizes(1)[0] = mode == "no workspace" ? 0 : platform.GetLibApiWorkSpaceSize() + 8;
    if (*attributes->GetBool(3)) {
        WideData wide;
        wide.set_count(*attributes->GetInt(0));
        Save(wide, context);
        return context->SetTilingKey(2);
    }

    EchoData data;
    data.set_count(*attributes->GetInt(0));
    data.chip.set_cores(platform.GetCoreNumAiv());
    data.chip.set_ub(context->GetCompileInfo<Facts>()->ub);
    data.chip.set_inputs(context->GetComputeNodeInputNum());
    data.set_percent(*attributes->GetFloat(4) * 100);
    for (size_t index = 0; index < attributes->GetListInt(1)->GetSize(); ++index) {
        data.get_axes()[index] = attributes->GetListInt(1)->GetData()[index];
    }
    const gert::Tensor* sizes = context->GetOptionalInputTensor(2);
    data.set_size(sizes ? sizes->GetData<int64_t>()[1] : -1);
    if (mode != "no data") Save(data, context);
    return context->SetTilingKey(mode == "other key" ? 7 : 1);
}

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    *context->GetOutputShape(1) = gert::Shape({*context->GetAttrs()->GetInt(0) == 99 ? -1 : 9});
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Echo).Tiling(Tile).TilingParse<Facts>(Prepare);
IMPL_OP_INFERSHAPE(Echo).InferShape(InferShape);

}  // namespace optiling
