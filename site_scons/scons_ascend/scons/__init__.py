"""Builders, variables and aliases. Nothing else imports SCons."""
