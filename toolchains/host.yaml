# The CPU: the same passes as A2, with the system's C++ compiler over the subset of Ascend C in docs/host.md.
extends: base
device: false
socs: [host]
image_suffix: .so
entry_prefix: scons_ascend_entry_
settings: {opt_level: 2, auto_sync: true}
values: {pyasc_soc: Ascend910B1}
profiles:
  debug: {opt_level: 0}
  sanitize: {opt_level: 1}

packages:
  host:
    soc: host
    like: [ascend910b, ascend910_93]
    folders: [ascend910b, arch22, arch32]
    # Those of an Ascend910B1. The version is the number of SocVersion::ASCEND910B, and sizes are in bytes.
    # As with the toolkit, 256 bytes of UB and of L1 are kept back.
    platform:
      soc_version: 1
      npu_arch: 2201
      cube_cores: 24
      vector_cores: 48
      ub_size: 196352
      l1_size: 524032
      l0a_size: 65536
      l0b_size: 65536
      l0c_size: 131072
      l2_size: 201326592
      system_workspace_size: 16777216

cores:
  cube: {macros: [__DAV_C220_CUBE__, __DAV_CUBE__], flags: [-D__DAV_C220_CUBE__, -D__DAV_CUBE__]}
  vec: {macros: [__DAV_C220_VEC__, __DAV_VEC__], flags: [-D__DAV_C220_VEC__, -D__DAV_VEC__]}
  aicore: {}

types:
  aicore: {cores: [aicore], ratio: [1, 0], meta: 1, magic: RT_DEV_BINARY_MAGIC_ELF, core_type: AiCore}
  vectorcore: aicore

commands:
  compile:
    - ["{cxx}", -c, -x, c++, "-O{opt_level}", "{source}", -o, "{output}", "{flags}", -MD, -MF, "{depfile}"]
  preprocess:
    - ["{cxx}", -E, -x, c++, "-O{opt_level}", "{source}", -o, "{output}", "{flags}", -MD, -MF, "{depfile}"]
  probe:
    - ["{cxx}", -fsyntax-only, -v, -Werror, -x, c++, "{source}", "{flags}"]
  # The passes define inline functions with one name and different bodies, and a linker would keep only one.
  # So each pass's symbols become its own before the passes meet.
  merge:
    - ["{ld}", -r, --force-group-allocation, "{objects}", -o, "{output}"]
    - ["{objcopy}", --wildcard, "--keep-global-symbol=scons_ascend_*", "{output}"]
  # A file with host and device code. Its <<<>>> launches are rewritten between the two commands.
  source_compile:
    - ["{cxx}", -E, -x, c++, "-O{opt_level}", "{source}", -o, "{preprocessed}", "{flags}", -MD, -MF, "{depfile}"]
    - ["{cxx}", -c, -x, c++-cpp-output, "-O{opt_level}", "{preprocessed}", -o, "{output}", "{codegen}"]
  link:
    - ["{cxx}", -shared, -pthread, "{objects}", -o, "{output}", "{flags}"]

# Those from -gdwarf-4 on let a report tell the line of each call.
flags: [-std=c++20, -fPIC, -fvisibility=hidden, -fno-strict-aliasing, -fno-gnu-unique, -fmax-errors=3,
        -gdwarf-4, -g1, -fno-omit-frame-pointer, -fno-optimize-sibling-calls, -fno-crossjumping, -fno-tree-tail-merge]
defines: {__NPU_ARCH__: 2201, __CCE_AICORE__: 220}

options:
  debug: [-g]
  auto_sync: [-DSCONS_ASCEND_AUTO_SYNC]
  no_cross_core_flags: [-DSCONS_ASCEND_CROSS_CORE_FLAGS=0]
  padded_reads: [-DSCONS_ASCEND_PADDED_READS]
  sanitize: [-g, "-fsanitize=address,undefined", -fno-sanitize-recover=all, -fno-omit-frame-pointer]
  sanitize_link: ["-fsanitize=address,undefined"]
  clang_sanitize_link: [-shared-libsan, "-Wl,-rpath,{folders}"]
  plain_link: ["-Wl,--no-undefined"]

remedies:
  outside_the_subset:
    # These are the words of g++, and then those of clang++.
    errors:
      - was not declared in this scope
      - has not been declared
      - is not a member of
      - does not name a type
      - No such file or directory
      - no member named
      - file not found
      - use of undeclared identifier
      - unknown type name
      - no template named
      - no type named
      - has no member named
      - no matching function
      - outside the CPU subset
    advice: >-
      soc=host has only a subset of the toolkit's headers and names, so this one may be outside the subset.
      docs/host.md lists it for kernels, and docs/running-operators.md for operators' host code.
      With a toolkit, run_mode=emu runs kernels on the CPU over its own headers

probed: ["-ffile-prefix-map={from}={to}", -fdiagnostics-color=always, -fno-gnu-unique, -fmax-errors=3,
         -fno-crossjumping, -fno-tree-tail-merge]
