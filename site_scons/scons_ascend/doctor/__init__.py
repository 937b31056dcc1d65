"""Testing a toolkit by building small probes with it."""
