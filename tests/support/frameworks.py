"""Small imitations of installed frameworks: their folders, versions, C++ ABI and empty libraries."""

import subprocess


def install_library(folder, name, code=""):
    folder.mkdir(parents=True, exist_ok=True)
    command = ["gcc", "-shared", "-fPIC", "-xc", "-", f"-Wl,-soname,lib{name}.so", "-o", folder / f"lib{name}.so"]
    subprocess.run(command, input=code, text=True, check=True)


def install_torch(site, version="2.10.0", abi=1, standard=17):
    """As with the real one, only importing it makes its libraries known to the loader."""
    root = site / "torch"
    install_library(root / "lib", "torch", "int torch_value(void) { return 5; }")
    install_library(root / "lib", "torch_cpu")
    install_library(root / "lib", "c10")
    (root / "include").mkdir()
    (root / "include/torch.h").write_text('extern "C" int torch_value();\n')
    (root / "version.py").write_text(f"__version__ = '{version}'\n")
    (root / "__init__.py").write_text(
        "import ctypes, glob\n"
        "libraries = [ctypes.CDLL(path) for path in glob.glob(__path__[0] + '/lib/*.so')]\n"
        f"def compiled_with_cxx11_abi(): return bool({abi})\n"
    )
    (root / "share/cmake/Torch").mkdir(parents=True)
    (root / "share/cmake/Torch/TorchConfig.cmake").write_text(f"set_target_properties(torch CXX_STANDARD {standard})\n")
    return root


def install_torch_npu(site):
    root = site / "torch_npu"
    install_library(root / "lib", "torch_npu")
    (root / "include").mkdir()
    (root / "__init__.py").write_text("__version__ = '2.10.0'\n")
    return root


def install_atb(top, version="8.2.RC1"):
    """Return the folder that holds its two copies. The header of each says which it is."""
    for abi in (0, 1):
        root = top / f"atb/cxx_abi_{abi}"
        install_library(root / "lib", "atb")
        (root / "include").mkdir()
        (root / "include/atb.h").write_text(f"#define ATB_ABI {abi}\n")
    (top / "version.info").write_text(f"    Ascend-cann-atb : {version}\n")
    return top / "atb"


def python_module(name):
    """The source of an empty extension module. It compiles far sooner than one that uses pybind11."""
    return (
        "#include <Python.h>\n"
        f'static PyModuleDef module = {{PyModuleDef_HEAD_INIT, "{name}", "", -1, nullptr}};\n'
        f"PyMODINIT_FUNC PyInit_{name}() {{ return PyModule_Create(&module); }}\n"
    )
