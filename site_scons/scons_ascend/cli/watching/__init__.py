"""The parts of ``scons-ascend watch``."""
