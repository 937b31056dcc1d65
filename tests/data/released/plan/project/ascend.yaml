toolchains: [chains]
manifests: [ops/*.yaml]
defaults:
  include_dirs: [first, common]
  defines: {TOP: 1}
  when:
    - {cann: ">=8", defines: [NEW]}
    - {socs: [310p], defines: [OLD]}
generated:
  shapes: {command: [cp, shapes.in, "{out}/shapes.h"], inputs: ["*.in"], outputs: shapes.h}
kernels:
  shaped: {sources: shaped.cpp, type: aiv_only, needs: shapes, tensors: {x: fp16}}
  from_python: {sources: py/kernel.py, socs: [a3]}
libraries:
  ops: {host_sources: ["host/*.c"], kernels: [shaped], headers: [common/tile.h], socs: [a3]}
