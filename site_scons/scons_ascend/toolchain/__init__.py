"""Toolchain files, and finding the toolkit, the programs and the packages on this machine."""
