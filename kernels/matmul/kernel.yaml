kernels:
  matmul:
    sources: matmul.cpp
    type: aic_only
    hazards: error
    check: check.py
    socs: [a2, a3, host]
