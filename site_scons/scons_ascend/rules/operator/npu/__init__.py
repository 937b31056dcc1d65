"""Operator packages for an NPU, built with the toolkit's op_build, generators and opc."""
