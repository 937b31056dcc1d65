kernels:
  matmul_relu:
    sources: matmul_relu.cpp
    type: mix_aic_1_2
    hazards: error
    check: check.py
    socs: [a2, a3, host]
