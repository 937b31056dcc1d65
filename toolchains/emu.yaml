# run_mode=emu: the system's C++ compiler over the toolkit's own headers. docs/emu.md explains it.
# A family names this file under 'emulation', and adds its packages, wrapper, values and defines, and its
# options for operators' host code.
extends: host
settings: {opt_level: 1, auto_sync: true, padded_reads: true, hazards: error}

cores: {aicore: null}
types: {aicore: null, vectorcore: null}

commands:
  # The text is rewritten between the two commands, and the keyword shows it which casts make an address in UB.
  compile: &rewritten
    - ["{cxx}", -E, -x, c++, "-O{opt_level}", "{source}", -o, "{preprocessed}", -D__ubuf__=__ubuf__, "{flags}",
       -MD, -MF, "{depfile}"]
    - ["{cxx}", -c, -x, c++-cpp-output, "-O{opt_level}", "{preprocessed}", -o, "{output}", "{codegen}", "{dialect}"]
  source_compile: *rewritten
  # A core's view of a file with host code must not run that code's static constructors a second time.
  source_isolate:
    - ["{ld}", -r, --force-group-allocation, "{objects}", -o, "{output}"]
    - ["{objcopy}", --wildcard, "--keep-global-symbol=scons_ascend_*", --remove-section=.init_array,
       --remove-section=.fini_array, "{output}"]
    - ["{objcopy}", --wildcard, "--globalize-symbol=*scons_ascend_run_view*", "{output}"]
  source_join:
    - ["{ld}", -r, "{objects}", -o, "{output}"]

options:
  # The device compiler lets more pass than g++ and clang do.
  dialect: [-fpermissive, -Wno-narrowing, -Wno-attributes, -Wno-unknown-pragmas, -Wno-deprecated]
  # Without this, names such as DT_FLOAT are macros, which clash with the host's headers.
  single_source: [-D__NPU_DEVICE__]
  host: [-fPIC, -pthread, '-DSCONS_ASCEND_SOC="{soc}"']
  # The toolkit's libraries that need no driver. A link is offered those that the toolkit has.
  emu_libraries: [tiling_api, register, platform, graph, graph_base, metadef, error_manager, unified_dlog, ascendalog,
                  mmpa, c_sec]
  emu_link: ["-Wl,--disable-new-dtags", "-Wl,--as-needed",
             "-Wl,--wrap=_ZN16platform_ascendc22PlatformAscendCManager26PlatformAscendCManagerInitEPKc"]
  emu_operator_link: ["-Wl,--disable-new-dtags", "-Wl,-rpath,{cann}/lib64",
    "-Wl,--wrap=_ZN8optiling23CTilingDataClassFactory18RegisterTilingDataEPKcPFSt10shared_ptrINS_9TilingDefEEvE"]

remedies:
  outside_the_subset: null
  needs_clang:
    errors: [explicit specialization in non-namespace scope, internal compiler error]
    advice: The device compiler is a clang, and g++ cannot read all that it can. Try cxx=clang++
