"""Builders, variables and aliases. Nothing else imports SCons."""

from scons_ascend.garbage import collect_seldom

# This stands here so that it holds while the rest of the tool is imported. Only SCons imports this package.
collect_seldom()
