# Ascend 950 (A5) and 350. The flags are those of the vendor's ascendc_library.
extends: split_core

socs:
  A5: [Ascend950PR_9599, Ascend950PR_9589, Ascend950PR_958a, Ascend950PR_958b, Ascend950PR_9579, Ascend950PR_957b,
       Ascend950PR_957bx, Ascend950PR_957c, Ascend950PR_957d, Ascend950PR_950z,
       Ascend950DT_9591, Ascend950DT_9592, Ascend950DT_9595, Ascend950DT_9596, Ascend950DT_95A1, Ascend950DT_95A2,
       Ascend950DT_9581, Ascend950DT_9582, Ascend950DT_9583, Ascend950DT_9584, Ascend950DT_9585, Ascend950DT_9586,
       Ascend950DT_9587, Ascend950DT_9588, Ascend950DT_9581x, Ascend950DT_9582x,
       Ascend950DT_9571, Ascend950DT_9572, Ascend950DT_9573, Ascend950DT_9574, Ascend950DT_9575, Ascend950DT_9576,
       Ascend950DT_9577, Ascend950DT_9578, Ascend950DT_950x, Ascend950DT_950y]
  "350": [Ascend350_354f, Ascend350_355e]
aliases:
  a5: Ascend950DT_9582
  ascend950: Ascend950PR_9599
# The earlier spelling of the 950 parts. These are not A3 chips.
synonyms:
  Ascend910_950z: Ascend950PR_950z
  Ascend910_9579: Ascend950PR_9579
  Ascend910_957b: Ascend950PR_957b
  Ascend910_957d: Ascend950PR_957d
  Ascend910_9581: Ascend950DT_9581
  Ascend910_9589: Ascend950PR_9589
  Ascend910_958a: Ascend950PR_958a
  Ascend910_958b: Ascend950PR_958b
  Ascend910_9599: Ascend950PR_9599
unsupported:
  Ascend910_5591: >-
    CANN 8.5 lists it with an architecture of its own, dav-310r6. The public Ascend C headers and the vendor's CMake
    cannot build for that, and neither A3 nor A5 code is meant for it.

packages:
  A5: {soc: ascend950, chip: Ascend950PR_9599, folders: [arch35]}
  "350": {soc: ascend350, chip: Ascend350_354f, folders: [arch35]}

cores:
  cube:
    arch: dav-c310-cube
    macros: [__DAV_C310_CUBE__, __DAV_CUBE__]
    # This turns off the compiler's closing flush of the cache, which the wrapper's closing lines replace.
    ending_flags: [-mllvm, -cce-aicore-dcci-before-kernel-end=false]
  vec: {arch: dav-c310-vec, macros: [__DAV_C310_VEC__, __DAV_VEC__]}

instructions:
  cube: ["110000*",  # Fixpipe
         "111000*00", "1110010*00", "1111000*", "11110110*00",  # Matrix arithmetic
         "1111001*0x", "1111010*0x", "1111101*0x", "1111110*0x",
         "011100100*0x01xxx", "0110000001*10", "0110011000*10", "01101101*1",  # Copies to and from L1
         "01101100*", "0110101000*", "0110101100*", "0110111010*", "0111011000*", "011001110*", "011001010*"]
  vec: ["00010101*", "!00010101110xxxxx0000000000*10011",  # The vector pipe, except for setting its mask
        "01000010011000100*00", "01000010010000100*00", "01000000101000100*00", "01000000110000100*00",  # Its flags
        "0110101010*1", "0110111001*", "011101001*", "011100001*0100xxx"]  # Copies to and from the UB

flags: [-std=c++17, --cce-disable-kernel-global-attr-check, --cce-mask-opt,
        -mllvm, -cce-aicore-stack-size=0x8000,
        -mllvm, -cce-aicore-function-stack-size=0x8000,
        -mllvm, -cce-aicore-record-overflow=true,
        -mllvm, -cce-aicore-addr-transform,
        -mllvm, -cce-aicore-jump-expand=true,
        -mllvm, -cce-aicore-dcci-insert-for-scalar=false]
defines: {__DAV_C310__: null}

values: {arch: dav-c310, npu_arch: dav-3510, npu_number: 3510, cpu_soc: Ascend950PR_9599, cpu_model: pem_davinci,
         mlir_twin: -a5}

options:
  editor: [-D__NPU_ARCH__=3510, -D__CCE_AICORE__=310]
  cce: [-mllvm, -cce-aicore-stack-size=0x8000,
        -mllvm, -cce-aicore-function-stack-size=0x8000,
        -mllvm, -cce-aicore-record-overflow=true,
        -mllvm, -cce-aicore-addr-transform,
        -mllvm, -cce-aicore-dcci-insert-for-scalar=false]
  dump: [-DASCENDC_DUMP=1, -D__ENABLE_ASCENDC_PRINTF__]
  simulator_link: [-lruntime_camodel, -lnpu_drv]

# The vendor uses -cce-enable-mix on c220 alone. Where it is refused, the wrapper names the two halves instead.
probed: ["-ffile-prefix-map={from}={to}", -fdiagnostics-color=always, -cce-enable-mix]

wrapper:
  # Every release that knows this family prints by itself.
  dump: null
  end: ["pipe_barrier(PIPE_ALL);", "dsb(mem_dsb_t::DSB_ALL);", "dci();"]

releases:
  # This sanitizer has no stubs to link.
  - cann: ">=9.1"
    options:
      sanitize: [-gline-tables-only, -mllvm, -cce-aicore-long-call, -mllvm, -cce-aicore-jump-expand=true]
