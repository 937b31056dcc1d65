#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

ASCENDC_TPL_ARGS_DECL(BumpUp, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT16, C_DT_INT32, ASCENDC_TPL_INPUT(0)),
                      ASCENDC_TPL_UINT_DECL(STEP, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_LIST, 10, 20));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16, C_DT_INT32),
                                     ASCENDC_TPL_UINT_SEL(STEP, ASCENDC_TPL_UI_LIST, 20)));

struct BumpData {
    uint32_t length;
};
