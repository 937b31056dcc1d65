# Every key of a toolchain file, of a core and of a type.
extends: c220
socs:
  Own: [Own1, Own2]
aliases: {own: Own1}
synonyms: {own-second: Own2}
ambiguous: {own0: [Own1, Own2]}
device: true
image_suffix: .bin
entry_prefix: ""

cores:
  vec: {arch: dav-c220-vec, flags: [-DFROM_CORE], macros: [__DAV_C220_VEC__, __DAV_VEC__]}

types:
  mix_aic_1_2:
    cores: [cube, vec]
    ratio: [1, 2]
    magic: RT_DEV_BINARY_MAGIC_ELF
    core_type: OwnMix
    meta: 4
    suffixes: {cube: _mix_aic, vec: _mix_aiv}
    suffix_flag: -cce-enable-mix
    defines: {FROM_TYPE: 1}
    cross_core: true
  mix_aiv_hard_sync: mix_aiv_1_0
  mix_aic_hard_sync: null

commands:
  compile:
    - ["{compiler}", -c, -x, cce, "-O{opt_level}", "{source}", "--cce-aicore-arch={arch}", --cce-aicore-only,
       "-DFROM_COMMAND={own_value}", -o, "{output}", "{flags}", -MD, -MF, "{depfile}"]

flags: [-std=c++17, -DFROM_TOOLCHAIN_FLAGS]
defines: {FROM_TOOLCHAIN: null}
options:
  debug: [-g, -DFROM_OPTION]
  retry: null
probed: ["-ffile-prefix-map={from}={to}"]
arch_flags: [--cce-aicore-arch=, --own-arch=]
wrapper:
  end: ["// from the toolchain's wrapper"]
values: {own_value: seven}
acl_options: {op_compiler_cache_mode: disable}
settings:
  defines: {FROM_TOOLCHAIN_SETTINGS: 1}
profiles:
  own_profile: {defines: {FROM_TOOLCHAIN_PROFILE: 1}}
