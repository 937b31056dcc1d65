"""Operator packages: folders with op_host and op_kernel become a tree vendors/<name>."""
