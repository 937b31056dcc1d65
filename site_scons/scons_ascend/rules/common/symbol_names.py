"""Showing symbols with their C++ names as the source has them."""

import subprocess


def demangled(text: str) -> str:
    """Without binutils the text stays as it is."""
    try:
        result = subprocess.run(["c++filt"], input=text, capture_output=True, text=True, errors="replace", check=True)
    except (OSError, subprocess.CalledProcessError):
        return text
    return result.stdout
