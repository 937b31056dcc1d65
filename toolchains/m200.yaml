# Ascend 310P. The flags are those of the vendor's ascendc_library.
extends: single_core

socs:
  310P: [Ascend310P1, Ascend310P3, Ascend310P5, Ascend310P7,
         Ascend310P3Vir01, Ascend310P3Vir02, Ascend310P3Vir04, Ascend310P3Vir08]
aliases:
  310p: Ascend310P1
  ascend310p: Ascend310P3

packages:
  310P: {soc: ascend310p, chip: Ascend310P3, folders: [arch20]}

cores:
  aicore: {arch: dav-m200, macros: [__DAV_M200__]}
  vec: {arch: dav-m200-vec, macros: [__DAV_M200_VEC__], flags: [-D__ENABLE_VECTOR_CORE__]}

types:
  mix_vector_core:
    cores: [aicore, vec]
    ratio: [1, 1]
    meta: 1
    magic: RT_DEV_BINARY_MAGIC_ELF
    core_type: MIX_VECTOR_CORE
    suffixes: {aicore: _mix_aic, vec: _mix_aiv}

flags: [-std=c++17, --cce-disable-kernel-global-attr-check, --cce-mask-opt,
        -mllvm, -cce-aicore-fp-ceiling=2,
        -mllvm, -cce-aicore-record-overflow=false,
        -mllvm, -cce-aicore-mask-opt=false]

values: {arch: dav-m200, npu_arch: dav-2002, npu_number: 2002, cpu_soc: Ascend310P1, cpu_model: _pvmodel}
acl_options: {precision_mode: allow_fp32_to_fp16}

options:
  editor: [-D__NPU_ARCH__=2002, -D__CCE_AICORE__=200]
  sanitize: [--cce-enable-sanitizer, -g, -mllvm, -cce-aicore-long-call, -mllvm, -cce-aicore-jump-expand=true]

commands:
  sanitize_merge:
    - ["{linker}", -m, aicorelinux, -r, -Ttext=0, "{objects}", --dependent-libraries,
       "{cann}/tools/mssanitizer/lib64/libsanitizer_stub_dav-m200.a",
       "{cann}/tools/mssanitizer/lib64/libsanitizer_stub_dav-m200-vec.a", -o, "{output}"]
