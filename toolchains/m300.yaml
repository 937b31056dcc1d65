# Ascend 310B. The flags are those of the vendor's ascendc_library.
extends: single_core

socs:
  310B: [Ascend310B1, Ascend310B2, Ascend310B3, Ascend310B4]
aliases:
  ascend310b: Ascend310B1

packages:
  310B: {soc: ascend310b, chip: Ascend310B1, folders: [arch30]}

cores:
  aicore: {arch: dav-m300, macros: [__DAV_M300__]}

values: {arch: dav-m300}
options:
  editor: [-D__NPU_ARCH__=3002, -D__CCE_AICORE__=300]

flags: [-std=c++17, --cce-disable-kernel-global-attr-check, --cce-mask-opt,
        -mllvm, -cce-aicore-function-stack-size=16000,
        -mllvm, -cce-aicore-addr-transform,
        -mllvm, -cce-aicore-or-combine=false,
        -mllvm, -instcombine-code-sinking=false,
        -mllvm, -cce-aicore-jump-expand=false,
        -mllvm, -cce-aicore-mask-opt=false]

releases:
  # This family's headers cannot use the runtime's own buffer.
  - cann: "<9.1"
    wrapper:
      dump: ["AscendC::InitDump({mixed}, {dump}, 1024 * 1024);"]
  # InitDump has become empty, but printf still writes to where that would have put the buffer.
  - cann: ">=9.1"
    prints: false
    options: {dump: [-DASCENDC_DUMP=0]}
