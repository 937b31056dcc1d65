from scons_ascend.scons.methods import exists, generate  # noqa: F401
