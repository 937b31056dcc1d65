"""One module for each command of ``scons-ascend``, with ``add_arguments`` and ``run``."""
