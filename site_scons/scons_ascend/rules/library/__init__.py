"""Libraries, Python modules and programs."""
