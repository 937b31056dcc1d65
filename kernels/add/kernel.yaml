kernels:
  add:
    sources: add.cpp
    type: aiv_only
    check: check.py
