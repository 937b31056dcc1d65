# Families with separate cube and vector cores. They also compile MLIR and LLVM IR.
extends: cce

types:
  mix_aic_1_1: {suffix_flag: -cce-enable-mix}
  mix_aic_1_2: {suffix_flag: -cce-enable-mix}

# Setting a flag for other cores, and waiting for one. Each family adds those of its cube and vector cores.
instructions:
  sync: ["0100000111110*", "010000011110x1*"]

commands:
  # As the PTO assembler compiles device IR.
  ir_compile:
    - ["{compiler}", "--cce-aicore-arch={arch}", --cce-aicore-only, "-O{opt_level}", --cce-generic-addrspace=off,
       -cce-bitcode-is-aicore, -Wno-override-module, -dc, --cce-long-scbz=true,
       -mllvm, -cce-dyn-kernel-stack-size=true, "{flags}", -c, -x, ir, "{source}", -o, "{output}"]

options:
  # The vendor's operator compiler defines this while it infers a type.
  infer: [-D__GET_CODE_CHANNEL__]
  # The arguments of bishengir-compile, which is sought in more places than a command's program is.
  mlir: ["{source}", --enable-hivm-compile=true, "--target={target}", "{flags}", -o, "{output}"]
  mlir_linalg: [--enable-hfusion-compile=true]
  mlir_triton: [--enable-hfusion-compile=true, --enable-triton-kernel-compile=true]
  mlir_debug: [--enable-debug-info=true]
  mlir_sanitize: [--enable-sanitizer=true]
