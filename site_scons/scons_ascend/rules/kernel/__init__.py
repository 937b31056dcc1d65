"""Kernels, from their sources to a linked image and its JSON."""
