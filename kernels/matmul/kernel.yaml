kernels:
  matmul:
    sources: matmul.cpp
    type: aic_only
    check: check.py
    socs: [a2, a3, host]
