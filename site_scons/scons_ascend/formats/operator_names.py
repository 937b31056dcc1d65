"""How the vendor's tools derive the names of files and functions from an operator's type."""

import re


def snake_case(name: str) -> str:
    """A word starts at a capital that follows a small letter or a digit, or that a small letter follows."""
    return re.sub(r"(?<=[^A-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
