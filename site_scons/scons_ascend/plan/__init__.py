"""Targets and a toolchain in, steps out. Nothing here runs a program or writes a file."""
