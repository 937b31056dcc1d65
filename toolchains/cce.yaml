# The vendor's compiler and linker, for every NPU family.
extends: operators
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
