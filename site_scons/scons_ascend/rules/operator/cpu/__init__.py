"""Building operator packages for the CPU, over the subset of the host API in native/operator."""
