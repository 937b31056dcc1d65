# The vendor's compiler and linker, for every NPU family.
extends: base
device: true
settings: {opt_level: 3, auto_sync: true}

commands:
  compile:
    - ["{compiler}", -c, -x, cce, "-O{opt_level}", "{source}", "--cce-aicore-arch={arch}", --cce-aicore-only,
       -o, "{output}", "{flags}", -MD, -MF, "{depfile}"]
  preprocess:
    - ["{compiler}", -E, -x, cce, "-O{opt_level}", "{source}", "--cce-aicore-arch={arch}", --cce-aicore-only,
       -o, "{output}", "{flags}", -MD, -MF, "{depfile}"]
  probe:
    - ["{compiler}", -fsyntax-only, -x, cce, "{source}", "--cce-aicore-arch={arch}", --cce-aicore-only, "{flags}"]
  merge:
    - ["{linker}", -m, aicorelinux, -r, -Ttext=0, "{objects}", -static, -o, "{output}"]
  link:
    - ["{linker}", -m, aicorelinux, -Ttext=0, "{objects}", -static, -o, "{output}", "{flags}"]
  # Files with host and device code, in the vendor's two flows.
  asc_compile:
    - ["{compiler}", -std=c++17, "-O{opt_level}", -fPIC, "--npu-arch={npu_arch}", "{flags}",
       -o, "{output}", "{mode}", --asc-aicore-lang, "{source}", -MD, -MF, "{depfile}"]
  asc_probe:
    - ["{compiler}", -std=c++17, "--npu-arch={npu_arch}", "{flags}", -o, "{output}", -c, --asc-aicore-lang, "{source}"]
  # CANN 8.5 and the betas of 9.0 choose the ASC language with -x.
  asc_x_compile:
    - ["{compiler}", -std=c++17, "-O{opt_level}", -fPIC, "--npu-arch={npu_arch}", "{flags}",
       -o, "{output}", "{mode}", -x, asc, "{source}", -MD, -MF, "{depfile}"]
  asc_x_probe:
    - ["{compiler}", -std=c++17, "--npu-arch={npu_arch}", "{flags}", -o, "{output}", -c, -x, asc, "{source}"]
  asc_link:
    - ["{compiler}", "--npu-arch={npu_arch}", "{objects}", -o, "{output}", "{flags}"]
  cce_compile:
    - ["{compiler}", -xcce, -fPIC, "-O{opt_level}", -std=c++17, "--cce-aicore-arch={arch}", "{flags}",
       -c, "{source}", -o, "{output}", -MD, -MF, "{depfile}"]
  cce_link:
    - ["{compiler}", --cce-fatobj-link, "{objects}", -o, "{output}", "{flags}", -lstdc++]
  # The toolkit's tools for operator packages.
  op_build:
    - ["{op_build}", "{library}", "{output}"]
  opc:
    - ["{opc}", "{adapter}", "--main_func={entry}", "--input_param={parameters}", "--soc_version={chip}",
       --output, "{output}", "--impl_mode=high_performance,optional", --op_mode=dynamic, "{flags}"]

options:
  source_debug: [-g]
  cce_auto_sync: [--cce-auto-sync]  # the ASC language has it on by itself
  source_no_auto_sync: [--cce-auto-sync=off]
  source_sanitize: [-g, --cce-enable-sanitizer]
  source_sanitize_link: [--cce-enable-sanitizer]
  host_only: [-Xhost-start, "{flags}", -Xhost-end]
  device_only: [-Xaicore-start, "{flags}", -Xaicore-end]
  simulator_dir: ["{cann}/tools/simulator/{soc}/lib"]
  simulator_link: [-lruntime_camodel]
  asc_simulator_dir: ["{cann}/tools/simulator/dav_{npu_number}/lib"]
  asc_simulator_link: [-lruntime_camodel, -lnpu_drv_camodel]
  cpu: [--run-mode=cpu, -g, -D_GLIBCXX_USE_CXX11_ABI=0, "-D__NPU_ARCH__={npu_number}",
        -isystem, "{cann}/tools/tikicpulib/lib/include"]
  cpu_link: [--run-mode=cpu, "-Wl,--disable-new-dtags", "-Wl,-rpath,{cann}/lib64",
             "-L{cann}/tools/tikicpulib/lib", "-Wl,-rpath,{cann}/tools/tikicpulib/lib",
             "-L{cann}/tools/tikicpulib/lib/{cpu_soc}", "-Wl,-rpath,{cann}/tools/tikicpulib/lib/{cpu_soc}",
             "-L{cann}/tools/simulator/{cpu_soc}/lib", "-Wl,-rpath,{cann}/tools/simulator/{cpu_soc}/lib",
             "-Wl,-Bdynamic,--no-as-needed", -lascendc_acl_stub, "-l{cpu_model}", -lcpudebug_cceprint,
             -lcpudebug_npuchk, -lcpudebug_stubreg, -lcpudebug, -lc_sec, -lstdc++, -lruntime, -lregister,
             -lerror_manager, -lprofapi, -lge_common_base, -lunified_dlog, -lmmpa, -lascend_dump]
  debug: [-g, -mllvm, --cce-aicore-jump-expand=true]
  auto_sync: [--cce-auto-sync]
  auto_sync_log: ["-cce-auto-sync-log={file}"]
  # Trades some speed for stack space. Added to a compile that failed for no ordinary reason.
  retry: [-mllvm, -disable-machine-licm]

  # Operator packages. Where their tools may be. The first that exists is taken.
  op_build_places: ["{cann}/tools/opbuild/op_build", "{cann}/toolkit/tools/opbuild/op_build"]
  opc_places: ["{cann}/{host}/bin/asc_opc", "{cann}/bin/asc_opc", "{cann}/{host}/bin/opc", "{cann}/bin/opc",
               "{cann}/compiler/bin/opc"]
  generator_places: ["{cann}/{host}/tikcpp/ascendc_kernel_cmake/fwk_modules/util",
                     "{cann}/compiler/tikcpp/ascendc_kernel_cmake/fwk_modules/util",
                     "{cann}/tools/op_project_templates/ascendc/customize/cmake/util"]
  # A change to one of these files builds each binary again.
  opc_files: ["python/site-packages/asc_opc_tool/**/*.py", "python/site-packages/asc_op_compile_base/**/*.py",
              "python/site-packages/opc_tool/**/*.py", "python/site-packages/tbe/tikcpp/**/*.py",
              "{host}/data/platform_config/{chip}.ini"]

  # Host code. Folders and optional libraries count only where the toolkit has them.
  operator_host: [-fvisibility=hidden, -fvisibility-inlines-hidden, -fstack-protector-strong, -D_GLIBCXX_USE_CXX11_ABI=0]
  operator_host_dirs: [include, include/external, include/aclnn, include/platform, include/exe_graph, include/toolchain,
                       include/op_common, include/op_common/op_host, include/experiment, include/experiment/runtime,
                       include/experiment/metadef/common/util, pkg_inc, pkg_inc/base, pkg_inc/runtime, pkg_inc/profiling,
                       pkg_inc/op_common, pkg_inc/op_common/op_host, pkg_inc/op_common/atvoss, pkg_inc/aicpu,
                       "{host}/ascendc/include/highlevel_api", include/tiling]
  operator_link: ["-Wl,-z,relro", "-Wl,-z,now", "-Wl,-z,noexecstack"]
  operator_registry_link: ["-Wl,--whole-archive", -lrt2_registry, "-Wl,--no-whole-archive"]
  operator_libraries: [tiling_api, exe_graph, register]
  operator_optional_libraries: [opp_registry, metadef, graph, graph_base, platform, ops_base, error_manager, ascendalog,
                                unified_dlog, mmpa, c_sec]
  operator_api_libraries: [nnopbase, ascendcl]
  operator_optional_api_libraries: [opapi_math, profapi, ge_common_base, ascend_dump, ascendalog, unified_dlog, c_sec]

  # What the settings turn into for a kernel. opc reads some of these itself.
  operator_auto_sync: [--cce-auto-sync=on]
  operator_no_auto_sync: [--cce-auto-sync=off]
  operator_debug: [-g]
  operator_sanitize: [-sanitizer]
  operator_twin: [--op_relocatable_kernel_binary=true]

# The first is from the vendor's FAQ, and the others from its guide and its operator compiler.
remedies:
  long_jump:
    errors: [out of jump/jumpc imm range]
    flags: [-mllvm, -cce-aicore-jump-expand=true]
    advice: >-
      the kernel is too large for short jumps, and -mllvm -cce-aicore-jump-expand=true did not get it through.
      Split it, for example by tiling keys
  stack:
    errors: [stack frame size, stack size, stack overflow, stack space, out of registers]
    advice: >-
      to need less stack, keep opt_level at 2 or more, define K_MAX_SHAPE_DIM=0 if no tensor has a ShapeInfo,
      or add the flags -mllvm -disable-lsr -fno-unroll-loops
  address_space:
    errors: ["cannot initialize a parameter of type '__gm__", "cannot initialize a parameter of type '__ubuf__"]
    advice: a pointer keeps its address space, so copy data from the stack into global memory or the UB first

# No vendor build uses these, so nothing says that the compiler takes them.
probed: ["-ffile-prefix-map={from}={to}", -fdiagnostics-color=always]

arch_flags: [--cce-aicore-arch=, --npu-arch=, --npu-soc=]
