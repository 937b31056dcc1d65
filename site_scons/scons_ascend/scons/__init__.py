"""Builders, variables and aliases. Nothing else imports SCons."""

import atexit
import gc

# Nearly all that a build allocates lives to its end, so looking for garbage is mostly wasted.
# This stands here so that it holds while the rest of the tool is imported. Only SCons imports this package.
gc.freeze()
gc.set_threshold(max(gc.get_threshold()[0], 200_000))
atexit.register(gc.freeze)
