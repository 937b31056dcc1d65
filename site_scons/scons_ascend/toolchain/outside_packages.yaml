# What a library's "uses:" can name. A manifest's own "uses:" section has the same form, and wins.
pybind11:
  python_package: pybind11
  include_dirs: ["{root}/include"]

torch:
  python_package: torch
  framework: true
  cxx_standard_from: "{root}/share/cmake/Torch/TorchConfig.cmake"
  include_dirs: ["{root}/include", "{root}/include/torch/csrc/api/include"]
  library_dirs: ["{root}/lib"]
  libraries: [torch, torch_cpu, c10]
  python_libraries: [torch_python]
  abi_from: >-
    import torch;
    print(int(torch.compiled_with_cxx11_abi() if hasattr(torch, "compiled_with_cxx11_abi")
    else torch._C._GLIBCXX_USE_CXX11_ABI))

torch_npu:
  python_package: torch_npu
  framework: true
  uses: [torch]
  include_dirs: ["{root}/include"]
  library_dirs: ["{root}/lib"]
  libraries: [torch_npu]

mindspore:
  python_package: mindspore
  framework: true
  include_dirs:
    - "{root}"
    - "{root}/include"
    - "{root}/include/third_party"
    - "{root}/include/third_party/robin_hood_hashing"
    - "{root}/include/mindspore/core"
    - "{root}/include/mindspore/core/include"
    - "{root}/include/mindspore/core/mindrt/include"
    - "{root}/include/mindspore/ccsrc"
    - "{root}/include/mindspore/ccsrc/include"
    - "{root}/include/mindspore/ops"
    - "{root}/include/mindspore/ops/include"
  defines: {ENABLE_FAST_HASH_TABLE: 1}
  library_dirs: ["{root}/lib"]
  libraries: [mindspore_pynative_utils]
  abi: 0

atb:
  variable: ATB_HOME_PATH
  framework: true
  version_files: [../../version.info]
  folders:
    - ~/Ascend/nnal/atb/latest/atb/cxx_abi_1
    - /usr/local/Ascend/nnal/atb/latest/atb/cxx_abi_1
    - /usr/local/Ascend/nnal/atb/latest/atb/cxx_abi_0
  include_dirs: ["{root}/include"]
  library_dirs: ["{root}/lib"]
  libraries: [atb]
