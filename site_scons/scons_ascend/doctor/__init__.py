"""Checking a project and a machine, and testing a toolkit by building small probes with it."""
