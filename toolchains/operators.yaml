# The toolkit's tools for operator packages. docs/operators.md explains the pipeline.
extends: base

commands:
  op_build:
    - ["{op_build}", "{library}", "{output}"]
  opc:
    - ["{opc}", "{adapter}", "--main_func={entry}", "--input_param={parameters}", "--soc_version={chip}",
       --output, "{output}", "--impl_mode=high_performance,optional", --op_mode=dynamic, "{flags}"]

options:
  # Where the tools may be. The first that exists is taken.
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
                       pkg_inc/op_common, pkg_inc/op_common/op_host, pkg_inc/op_common/atvoss,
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
