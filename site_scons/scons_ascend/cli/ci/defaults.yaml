# What a CI job gets where the manifest's matrix says nothing. Keys are lower case.

# The matrix of a project that has none. The first value of each axis is also the one for a job that lacks it.
axes:
  arch: [X64, ARM64]
  os: [ubuntu, openeuler]

# The chips in the matrix that 'init --ci' writes. The dev containers are for the first.
socs: [a2, a3, 310p]

runners:
  x64: ubuntu-24.04
  x86_64: ubuntu-24.04
  arm64: ubuntu-24.04-arm
  aarch64: ubuntu-24.04-arm

# The vendor's public images. One name serves both CPUs.
images:
  ubuntu: "ascendai/cann:9.0.0-{chip}-ubuntu22.04-py3.11"
  openeuler: "ascendai/cann:9.0.0-{chip}-openeuler24.03-py3.11"

# {chip} for each product line. Any other line, and the CPU, gets the first.
chips:
  a2: 910b
  a3: a3
  a5: "950"
  310p: 310p
  "910": "910"
