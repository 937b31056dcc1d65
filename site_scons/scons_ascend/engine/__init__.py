"""Deciding which steps must run, and running them. It names no kind of step or target."""
