# The first Atlas training series. The flags are those of the vendor's ascendc_library.
extends: single_core

socs:
  "910": [Ascend910A, Ascend910ProA, Ascend910PremiumA, Ascend910B, Ascend910ProB]
aliases:
  ascend910: Ascend910A
# An A3 driver shows this name too, and has the chip's number in another field.
doubtful:
  ascend910: [Ascend910A, a3]
# Ascend910B is the full name of a chip here, and the vendor's short name for the whole A2 line.
ambiguous:
  Ascend910B: [Ascend910B1, Ascend910B-c100]
synonyms:
  Ascend910B-c100: Ascend910B

packages:
  "910": {soc: ascend910, chip: Ascend910A}

cores:
  aicore: {arch: dav-c100, macros: [__DAV_C100__]}

# The headers of this family have only empty functions for printing.
prints: false
wrapper: {dump: null}

values: {arch: dav-c100}
acl_options: {precision_mode: allow_fp32_to_fp16}
options:
  editor: [-D__NPU_ARCH__=1001, -D__CCE_AICORE__=100]
  simulator_link: [-lruntime_camodel, -lpem_davinci]

flags: [-std=c++17, --cce-disable-kernel-global-attr-check, --cce-mask-opt,
        -mllvm, -cce-aicore-function-stack-size=16000,
        -mllvm, -cce-aicore-record-overflow=false,
        -mllvm, -cce-aicore-jump-expand=false,
        -mllvm, -cce-aicore-mask-opt=false]
