from scons_ascend.scons.tool import exists, generate  # noqa: F401
