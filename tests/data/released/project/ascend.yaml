# Every top-level key, setting and condition. 这个文件必须一直能打开。
socs: [own]
fallback: host
cann: ">=8.2, <10"
manifests: ["more/*.yaml"]
toolchains: [chips]

x-vector: &vector
  sources: [kernel.cpp]
  type: aiv_only

defaults:
  defines: {FROM_DEFAULTS: 910_93}
  when:
    - {socs: [own], defines: [FROM_DEFAULTS_WHEN]}

profiles:
  trace:
    extends: own_profile
    defines: {FROM_PROFILE: 1.10}
    when:
      - {cann: ">=8", defines: [FROM_PROFILE_WHEN=0x8000]}

generated:
  first:
    command: [touch, "{out}/first.h"]
    outputs: [first.h]
  table:
    command: [cp, table.in, "{out}/table.h"]
    inputs: ["*.in"]
    outputs: [table.h]
    environment: [TABLE_SIZE]
    install: share/table
    socs: [own]
    needs: [first]

kernels:
  settings:
    sources: ["kernel.*", "!kernel.py", "!kernel.mlir"]
    type: mix_aic_1_2
    socs: [own, a2]
    needs: [table]
    check: check.py
    wrapper: true
    defines: {BARE: null, WORD: no}
    tensors: {x: fp16, y: {dtype: int8, format: fractal_nz}}
    include_dirs: [headers, "{cann}/include"]
    flags: -DFROM_FLAGS -DQUOTED='a b'
    host_flags: [-DFROM_HOST_FLAGS]
    device_flags: [-DFROM_DEVICE_FLAGS]
    link_flags: [--no-undefined]
    opt_level: 1
    debug: true
    dump: yes
    sanitize: off
    auto_sync: on
    auto_sync_log: sync.log
    cube: {defines: [FROM_CUBE]}
    vec: {defines: [FROM_VEC]}
    when:
      - {socs: [own], cann: ">=8.2", profiles: [trace], files: [kernel.cpp], defines: [FROM_WHEN]}
      - {socs: [a5], defines: [NEVER]}
  varied:
    <<: *vector
    tiling_keys: [1, 0x10]
    variants:
      dtype:
        fp16: {tensors: {x: fp16}}
        bf16: {tensors: {x: bf16}, socs: [own]}
      TILE: [64, 128, 256]
    exclude: [{dtype: bf16, TILE: [128]}]
    only: [{TILE: [64, 128]}]
  plain: *vector
  from_python:
    socs: [a5]
    sources: kernel.py
    pyasc:
      function: kernel
      arguments: {x: float32*}
      insert_sync: true
      verify_sync: true
      strip_loc: true
      matmul_cube_only: false
  from_mlir:
    socs: [a5]
    sources: kernel.mlir
    mlir: {input: hivm, flags: [--enable-debug-info=true]}

matrix:
  arch: [X64, ARM64]
  soc: [own, a2]
  exclude:
    - {arch: X64, soc: a2}
  include:
    - {arch: ARM64, python: 3.10}
