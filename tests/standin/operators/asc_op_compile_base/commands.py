"""The commands of the compiler and the linker. Both programs are found on PATH."""

import os
import shutil
import subprocess

from .dtypes import DTYPES
from .request import CompileError, write

#: Relative to the toolkit's folder asc.
INCLUDE_DIRS = (
    *("impl/adv_api", "impl/basic_api", "impl/c_api", "impl/basic_api/reg_compute", "impl/simt_api", "impl/utils", ""),
    *("include", "include/adv_api", "include/basic_api", "include/aicpu_api", "include/c_api"),
    *("include/basic_api/reg_compute", "include/simt_api", "include/utils", "../../include", "../../include/ascendc"),
    *("../ascendc/act", "../tikcpp", "../tikcpp/tikcfw", "../tikcpp/tikcfw/impl", "../tikcpp/tikcfw/interface"),
)
LLVM_FLAGS = (
    *("-mllvm", "-cce-aicore-stack-size=0x8000", "-mllvm", "-cce-aicore-function-stack-size=0x8000"),
    *("-mllvm", "-cce-aicore-record-overflow=false", "-mllvm", "-cce-aicore-addr-transform"),
    *("-mllvm", "-cce-aicore-dcci-insert-for-scalar=false"),
)
LINKER = ("ld.lld", "-m", "aicorelinux")
SCAN_FLAGS = ("-E", "-D__CHECK_FEATURE_AT_PRECOMPILE", "-includestdio.h", "-DASCENDC_TPL_PRE")
RELOCATABLE_FLAGS = ("-D__ASCENDC_ENABLE_SUPER_KERNEL__", "-D__SUPER_KERNEL_DYNAMIC_BLOCK_NUM__")


class Compiler:
    def __init__(self, request, adapter_folder, operator_flags):
        self.request = request
        self.program = shutil.which("bisheng")
        if not self.program:
            raise CompileError("cannot find bisheng, please set cann pkg env bash.")
        if not os.environ.get("ASCEND_HOME_PATH"):
            raise CompileError("the stand-in needs ASCEND_HOME_PATH to find its headers")
        asc = os.path.realpath(f"{os.environ['ASCEND_HOME_PATH']}/{os.uname().machine}-linux/asc")

        self.flags = ["-c", "-O3", *tensor_macros(request), "-x", "cce", f"-I{asc}/../ascendc/act"]
        self.flags += [f"-I{adapter_folder}/../ascendc/common", "-DHIGH_PERFORMANCE=1", "-DDETERMINISTIC_MODE=1"]
        self.flags += operator_flags
        if "--cce-auto-sync=off" not in operator_flags:
            self.flags += ["--cce-auto-sync", "-mllvm", "-api-deps-filter"]
        self.flags.append("--cce-disable-kernel-global-attr-check")
        self.flags += [f"-I{asc}/{folder}".rstrip("/") for folder in INCLUDE_DIRS]
        self.flags += [f"-include{asc}/../../include/version/asc_devkit_version.h", "-DASCENDC_TPL_KERNEL"]

    def command(self, flags, source, arch, output, header=None):
        argv = [self.program, *self.flags, *flags, source, f"--cce-aicore-arch={arch}", "--cce-aicore-only"]
        argv += ["-o", output, *LLVM_FLAGS]
        if header:
            argv += ["-include", header]
        return [*argv, "-std=c++17"]

    def scan(self, source):
        """Return the source as it is preprocessed for each core, one after the other."""
        archs = {".i": self.request.cube_arch}
        if self.request.vector_arch:
            archs = {"_cube.i": self.request.cube_arch, "_vec.i": self.request.vector_arch}
        text = ""
        for ending, arch in archs.items():
            output = self.request.path(ending)
            run(self.command(SCAN_FLAGS, source, arch, output))
            text += read_text(output)
        return text

    def preprocess(self, stem, text, flags):
        """Preprocess plain C++ that belongs to no core."""
        source = self.request.path(f"{stem}.cpp")
        output = self.request.path(f"{stem}.i")
        write(source, text)
        run([self.program, "-c", "-O3", "-std=c++17", "-E", source, "-o", output, *flags])
        return read_text(output)

    def try_each_core(self, source, header, key):
        """Return the objects whose instructions tell which cores a kernel with no type uses."""
        outputs = []
        for arch in (self.request.cube_arch, self.request.vector_arch):
            output = self.request.path(f"_infer_channel_{arch}_{key}.o")
            argv = self.command([], source, arch, output, header)
            argv += [f"-DTILING_KEY_VAR={key}UL", "-DASCENDC_DUMP=0", "-UASCENDC_ACC_DUMP", "-D__GET_CODE_CHANNEL__"]
            if arch == self.request.vector_arch:
                argv.append("-D__NO_KFC_SERVER__")
            run(argv)
            if not os.path.exists(output):
                raise CompileError(f"No such file or directory: '{output}'")
            outputs.append(output)
        return outputs

    def compile_parts(self, wrapper, header, function, parts):
        """All compiles for the vector core come first."""
        flags = ["-DONE_CORE_DUMP_SIZE=1024", "-DL2_CACHE_HINT"]
        if self.request.relocatable:
            flags = [*RELOCATABLE_FLAGS, *flags]
        commands_by_arch = {self.request.vector_arch: {}, self.request.cube_arch: {}}
        for part in parts:
            argv = self.command(flags, wrapper, part.arch, part.object, header)
            argv += [f"-Dauto_gen_{function}_kernel={part.symbol}", *part.macros]
            argv += [f"-DTILING_KEY_VAR={part.key}UL", f"-D{function}={function}_{part.key}_tilingkey"]
            commands_by_arch[part.arch][part.key] = argv
        for commands in commands_by_arch.values():
            if commands:
                run_through_make(self.request.path(f"_{os.getpid()}"), commands)


def tensor_macros(request):
    input_names = [tensor["name"].upper() for tensor in request.tensors("inputs")]
    named = list(zip(input_names, request.tensors("inputs"), strict=True))
    for tensor in request.tensors("outputs"):
        name = tensor["name"].upper()
        named.append((f"{name}_REF" if name in input_names else name, tensor))
    macros = []
    for name, tensor in named:
        dtype = DTYPES[tensor["dtype"]]
        macros += [f"-DDTYPE_{name}={dtype.cxx_name}", f"-DORIG_DTYPE_{name}={dtype.ge_name}"]
        macros.append(f"-DFORMAT_{name}=FORMAT_{tensor['format']}")
    return macros


def run_through_make(stem, commands_by_key):
    """As with the vendor's tool, nothing is quoted for make or the shell, and make's exit status is ignored."""
    rules = "ALL: " + " ".join(f"{stem}_{key}" for key in commands_by_key) + "\n\n"
    for key, argv in commands_by_key.items():
        rules += f"{stem}_{key}:\n\t{' '.join(argv)}\n"
    write(f"{stem}.mk", rules)
    jobs = ["-j", os.environ.get("TILINGKEY_PARALLEL_JOB", "64")]
    if os.environ.get("TILINGKEY_PAR_COMPILE") == "1":
        jobs = []
    # The open descriptors let this make share the jobs of one that has started opc.
    subprocess.run(["make", "-f", *f"{stem}.mk".split(), *jobs], stdout=subprocess.DEVNULL, close_fds=False)


def join(objects, output):
    run([*LINKER, "-r", "-Ttext=0", "-q", "-x", *objects, "-static", "-o", output])
    return output


def link(request, objects):
    """Return the image's path. A relocatable one is only joined."""
    image = join(objects, request.path(".o"))
    if not request.relocatable:
        run([*LINKER, "-Ttext=0", image, "-static", "-o", image, "-q"])
    return image


def run(argv):
    result = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    if result.returncode:
        raise CompileError(result.stdout)


def read_text(path):
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
