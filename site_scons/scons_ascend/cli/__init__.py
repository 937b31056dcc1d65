"""The scons-ascend command."""
