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

options:
  debug: [-g, -mllvm, --cce-aicore-jump-expand=true]
  auto_sync: [--cce-auto-sync]
  auto_sync_log: ["-cce-auto-sync-log={file}"]
  # Trades some speed for stack space. Added to a compile that failed for no ordinary reason.
  retry: [-mllvm, -disable-machine-licm]

# No vendor build uses these, so nothing says that the compiler takes them.
probed: ["-ffile-prefix-map={from}={to}", -fdiagnostics-color=always]

arch_flags: [--cce-aicore-arch=, --npu-arch=, --npu-soc=]
