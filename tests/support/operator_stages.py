"""Run a toolkit's operator tools by hand, stage by stage, as the vendor's CMake does."""

import json
import os
import platform
import shutil
import subprocess
import sys

REGISTRY = ("-Wl,--whole-archive", "-lrt2_registry", "-Wl,--no-whole-archive")
HOST_LIBRARIES = ("-ltiling_api", "-lexe_graph", "-lregister")
WRITE_ADAPTER = """\
import sys, ascendc_impl_build
folders = {"impl_dir": "", "out_dir": "dynamic", "auto_gen_dir": "."}
ascendc_impl_build.write_scripts(sys.argv[1], {"batch": "", "iterate": ""}, folders, [sys.argv[2]], None, "")
"""


class Stages:
    """The files of one operator from operator_sources, for A2."""

    def __init__(self, cann, operator, folder):
        self.cann = cann
        self.operator = operator
        self.folder = folder
        self.sources = operator.write(folder)
        self.kernel = self.sources / f"op_kernel/{operator.name}.cpp"
        self.generators = cann / f"{platform.machine()}-linux/tikcpp/ascendc_kernel_cmake/fwk_modules/util"
        self.ini = folder / "aic-ascend910b-ops-info.ini"
        self.adapter = folder / f"dynamic/{operator.type}.py"
        self.tiling_library = folder / "customize/op_impl/ai_core/tbe/op_tiling/liboptiling.so"
        self.environment = {
            "PATH": f"{cann}/bin:{cann}/tools/ccec_compiler/bin:{os.environ['PATH']}",
            "ASCEND_HOME_PATH": str(cann),
            "ASCEND_OPP_PATH": str(cann / "opp"),
            "LD_LIBRARY_PATH": str(cann / "lib64"),
            "HI_PYTHON": sys.executable,
            "BIN_FILENAME_HASHED": "1",
            "TILINGKEY_PARALLEL_JOB": "1",
        }

    def attempt(self, *argv, cwd=None, **variables):
        environment = {**self.environment, **variables}
        return subprocess.run(argv, cwd=cwd or self.folder, env=environment, capture_output=True, text=True)

    def run(self, *argv, **options):
        result = self.attempt(*argv, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    def link(self, library, *words):
        library.parent.mkdir(parents=True, exist_ok=True)
        flags = ["-std=c++17", "-shared", "-fPIC", "-fvisibility=hidden", "-D_GLIBCXX_USE_CXX11_ABI=0"]
        self.run("c++", *flags, f"-I{self.cann}/include", f"-L{self.cann}/lib64", *words, "-o", library)

    def prepare(self, flags=()):
        """Run all that comes before asc_opc."""
        host_sources = sorted(self.sources.glob("op_host/*.cpp"))
        self.link(self.folder / "def.so", *host_sources, *HOST_LIBRARIES)
        self.run(self.cann / "tools/opbuild/op_build", "./def.so", ".", OPS_PROTO_SEPARATE="1")
        self.run(sys.executable, self.generators / "parse_ini_to_json.py", self.ini, "ops-info.json")
        self.run(sys.executable, self.generators / "ascendc_bin_param_build.py", self.ini, ".", "ascend910b")
        if flags:
            (self.folder / "custom_compile_options.ini").write_text(f"{self.operator.type},,{';'.join(flags)}\n")
        self.adapter.parent.mkdir()
        self.run(sys.executable, "-c", WRITE_ADAPTER, self.ini, self.operator.type, PYTHONPATH=str(self.generators))
        shutil.copy(self.adapter.with_stem(self.operator.name), self.adapter)
        self.link(self.tiling_library, "-DOP_TILING_LIB", *host_sources, *REGISTRY, *HOST_LIBRARIES)
        return self

    def binary_names(self):
        return sorted(path.name.removesuffix("_param.json") for path in self.folder.glob("*_param.json"))

    def opc(self, folder, *options, adapter=None, kernel=None, **variables):
        """Build the first binary. `folder` is where asc_opc works, and where it puts the image and the JSON."""
        folder.mkdir(exist_ok=True)
        return self.attempt(
            *("asc_opc", adapter or self.adapter, f"--main_func={self.operator.name}", "--soc_version=Ascend910B1"),
            *(f"--input_param={self.folder}/{self.binary_names()[0]}_param.json", f"--output={folder}"),
            *("--impl_mode=high_performance,optional", "--simplified_key_mode=0", "--op_mode=dynamic", *options),
            cwd=folder,
            BUILD_KERNEL_SRC=str(kernel or self.kernel),
            **variables,
        )

    def description(self, folder):
        return json.loads((folder / f"{self.binary_names()[0]}.json").read_text())
