# Every key of a library, a program and an outside package.
uses:
  outside:
    variable: OUTSIDE_HOME
    folders: [../outside]
    include_dirs: ["{root}/include"]
    library_dirs: ["{root}/lib"]
    libraries: [m]
    python_libraries: [outside_python]
    defines: {FROM_PACKAGE: 1}
    flags: [-DFROM_PACKAGE_FLAGS]
    link_flags: ["-Wl,-O1"]
    uses: [absent]
    abi: 1
  absent:
    python_package: no_such_package
    optional: true
    abi_from: print(1)

libraries:
  base: {host_sources: [../base.cpp]}
  ops:
    kind: [shared, static]
    socs: [own]
    kernels: [plain]
    sources: [../both.cpp]
    host_sources: [../ops.cpp]
    libraries: [base]
    uses: [outside]
    needs: [table]
    type: aiv_only
    flow: asc
    separable: false
    precompiled_header: ../headers/common.h
    acl_options: {precision_mode: allow_fp32_to_fp16}
    rpath: [/opt/own/lib]
    headers: ["../headers/*.h"]
    host_flags: [-DFROM_LIBRARY]

programs:
  demo: {host_sources: [../main.cpp], libraries: [base]}
