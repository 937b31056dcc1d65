"""Shipping what was built: install, CMake packages and wheels."""
