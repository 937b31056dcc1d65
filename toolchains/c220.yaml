# Atlas A2 and A3. A kernel from pyasc gets the flags of pyasc 1.1.1, in its order.
extends: split_core
emulation: emu

socs:
  A2: [Ascend910B1, Ascend910B2, Ascend910B2C, Ascend910B3, Ascend910B4, Ascend910B4-1]
  A3: [Ascend910_9362, Ascend910_9363, Ascend910_9372, Ascend910_9381, Ascend910_9382, Ascend910_9391, Ascend910_9392]
aliases:
  a2: Ascend910B1
  910b: Ascend910B1
  a3: Ascend910_9391
  910c: Ascend910_9392
  ascend910_93: Ascend910_9391
# What one edition of the driver calls its A2 chip.
synonyms:
  A2G3: Ascend910B1

packages:
  A2: {soc: ascend910b, chip: Ascend910B1, folders: [arch22, arch32]}
  A3: {soc: ascend910_93, chip: Ascend910_9391, folders: [arch22, arch32]}

cores:
  cube: {arch: dav-c220-cube, macros: [__DAV_C220_CUBE__, __DAV_CUBE__]}
  vec: {arch: dav-c220-vec, macros: [__DAV_C220_VEC__, __DAV_VEC__]}

# The highest bits tell an instruction's class. The copies, 011, are the cube core's unless they use the UB.
instructions:
  cube: ["1111*", "1100*", "011*", "!011010111*", "!011100001*", "!0111*0001xxx"]
  vec: ["100*", "!1000000001000000*", "011010111*", "011100001*", "0111*0001xxx"]

flags: [-std=c++17, --cce-disable-kernel-global-attr-check,
        -mllvm, -cce-aicore-stack-size=0x8000,
        -mllvm, -cce-aicore-function-stack-size=0x8000,
        -mllvm, -cce-aicore-dcci-insert-for-scalar=false]
defines: {__NPU_TILING__: null}

values: {arch: dav-c220, npu_arch: dav-2201, npu_number: 2201, cpu_soc: Ascend910B1, cpu_model: pem_davinci,
         pyasc_soc: Ascend910B1}

options:
  editor: [-D__NPU_ARCH__=2201, -D__CCE_AICORE__=220]
  cce: [-mllvm, -cce-aicore-stack-size=0x8000,
        -mllvm, -cce-aicore-function-stack-size=0x8000,
        -mllvm, -cce-aicore-record-overflow=true,
        -mllvm, -cce-aicore-addr-transform,
        -mllvm, -cce-aicore-dcci-insert-for-scalar=false]
  simulator_link: [-lruntime_camodel, -lnpu_drv]
  # An embedded kernel is compiled as by the vendor's ascendc_library, and any other as by its operator compiler.
  embedded: [-mllvm, -cce-aicore-record-overflow=true, -mllvm, -cce-aicore-addr-transform]
  standalone: [-mllvm, -cce-aicore-record-overflow=false, -mllvm, -cce-aicore-addr-transform]
  standalone_auto_sync: [-mllvm, -api-deps-filter]
  pyasc_auto_sync: [-mllvm, -api-deps-filter]
  sanitize: [--cce-enable-sanitizer, -gline-tables-only,
             -mllvm, -cce-aicore-long-call, -mllvm, -cce-aicore-jump-expand=true]

commands:
  sanitize_merge:
    - ["{linker}", -m, aicorelinux, -r, -Ttext=0, "{objects}", --dependent-libraries,
       "{cann}/tools/mssanitizer/lib64/libsanitizer_stub_dav-c220-cube.a",
       "{cann}/tools/mssanitizer/lib64/libsanitizer_stub_dav-c220-vec.a", -o, "{output}"]

wrapper:
  ffts:
    - "icache_preload(1);"
    - "if ({ffts} != nullptr) set_ffts_base_addr((uint64_t){ffts});"
  # The Matmul header has both the macro and the function. kernel_operator.h has neither.
  clear_workspace:
    - "#ifdef REGIST_MATMUL_OBJ"
    - "if constexpr (g_coreType == AscendC::AIC) matmul::clearWorkspace({workspace});"
    - "#endif"
