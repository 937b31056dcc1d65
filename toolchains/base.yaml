# What every toolchain shares. docs/toolchains.md explains the keys.
profiles:
  release: {}
  debug: {debug: true}
  print: {dump: true}
  sanitize: {sanitize: true}

options:
  dump: [-DASCENDC_DUMP=1]
  no_dump: [-DASCENDC_DUMP=0]
  tiling_key: ["-DTILING_KEY_VAR={key}"]
  # The loader takes every visible function for an entry.
  helper: [-fvisibility=hidden]
  scan: [-D__CHECK_FEATURE_AT_PRECOMPILE]
  template_key_scan: [-DASCENDC_TPL_PRE]
  prefix_map: ["-ffile-prefix-map={from}={to}"]
  colour: [-fdiagnostics-color=always]
  # For the host compiler.
  host: [-fPIC, -pthread]
  host_cxx: [-std=c++17]
  host_debug: [-g]
  python: [-fvisibility=hidden]
  system_link: [-pthread, -ldl, -lm]
  # For kernels on the CPU: the chip of the machine model. A toolchain's 'defines' can replace each of these.
  machine: [-DSCONS_ASCEND_UB_BYTES=196608, -DSCONS_ASCEND_L1_BYTES=524288, -DSCONS_ASCEND_L0A_BYTES=65536,
            -DSCONS_ASCEND_L0B_BYTES=65536, -DSCONS_ASCEND_L0C_BYTES=131072, -DSCONS_ASCEND_BT_BYTES=1024,
            -DSCONS_ASCEND_FB_BYTES=2048, -DSCONS_ASCEND_CUBE_CORES=24, -DSCONS_ASCEND_VECTOR_CORES=48,
            "-DSCONS_ASCEND_HAZARDS={hazards}"]
  # A user's flags that start like this, or that are one of the pairs with its value, are kept from the host compiler.
  device_prefixes: [--cce-, -cce-, --npu-, --asc-, --enable-simt, --sanitizer, -Xaicore-, -Xhost-]
  device_pairs: [-mllvm]

commands:
  host_compile:
    - ["{cxx}", -c, -x, "{language}", "-O{opt_level}", "{source}", -o, "{output}", "{flags}", -MD, -MF, "{depfile}"]
  host_link:
    - ["{cxx}", "{objects}", -o, "{output}", "{flags}"]
  # For the CPU. It is the same in every profile, so that all share it. Reports need its frame pointers.
  machine_model:
    - ["{cxx}", -c, -x, c++, -std=c++17, -O2, -ftree-vectorize, -ffp-contract=off, -fno-math-errno,
       -fno-strict-aliasing, -fno-exceptions, -fno-omit-frame-pointer, -fPIC, -fvisibility=hidden,
       "{source}", -o, "{output}", "{flags}", -MD, -MF, "{depfile}"]
  archive:
    - ["{ar}", qcsD, "{output}", "{objects}"]

# torch_npu's defaults. It keeps the original data type on the chips that came after the 310P.
acl_options: {precision_mode: must_keep_origin_dtype, allow_hf32: 10, op_compiler_cache_mode: enable}

wrapper:
  workspace:
    - "AscendC::SetSysWorkspaceForce({workspace});"
  user_workspace:
    - "{workspace} = AscendC::GetUserWorkspace({workspace});"
  dump:
    - "AscendC::InitDump({mixed}, {dump}, 1024 * 1024);"

launchers: ">=8.5"

releases:
  - cann: "<9"
    loader: {refuses_spare_metadata: true, distinct_numbers: true}
  - cann: "<9.1"
    loader: {strict_metadata: true}
  # The runtime prints by itself, from a buffer of its own. In 9.0 it takes this macro to make an image ask for that.
  - cann: ">=9"
    options: {dump: [-DASCENDC_DUMP=1, -D__ENABLE_ASCENDC_PRINTF__]}
    wrapper: {dump: null}

# The kernel types of a chip with separate cube and vector cores.
types:
  aiv_only:
    {cores: [vec], ratio: [0, 1], meta: 3, magic: RT_DEV_BINARY_MAGIC_ELF_AIVEC, core_type: VectorCore}
  aic_only:
    {cores: [cube], ratio: [1, 0], meta: 2, magic: RT_DEV_BINARY_MAGIC_ELF_AICUBE, core_type: AiCore}
  mix_aiv_1_0: &vec_of_a_mix
    cores: [vec]
    ratio: [0, 1]
    meta: 5
    magic: RT_DEV_BINARY_MAGIC_ELF_AIVEC
    core_type: MIX
    suffixes: {vec: _mix_aiv}
    cross_core: true
  mix_aic_1_0: &cube_of_a_mix
    cores: [cube]
    ratio: [1, 0]
    meta: 4
    magic: RT_DEV_BINARY_MAGIC_ELF_AICUBE
    core_type: MIX
    suffixes: {cube: _mix_aic}
    cross_core: true
  mix_aiv_hard_sync: *vec_of_a_mix
  mix_aic_hard_sync: *cube_of_a_mix
  mix_aic_1_2: &both
    cores: [cube, vec]
    ratio: [1, 2]
    meta: 4
    magic: RT_DEV_BINARY_MAGIC_ELF
    core_type: MIX
    suffixes: {cube: _mix_aic, vec: _mix_aiv}
    cross_core: true
    defines: {__MIX_CORE_MACRO__: 1}
  mix_aic_1_1:
    <<: *both
    ratio: [1, 1]
    defines: {__MIX_CORE_MACRO__: 1, __MIX_CORE_AIC_RATION__: 1}  # RATION is the vendor's spelling
