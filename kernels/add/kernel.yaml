kernels:
  add:
    sources: add.cpp
    type: aiv_only
    hazards: error
    check: check.py
