from scons_ascend.scons.builders import exists, generate  # noqa: F401
