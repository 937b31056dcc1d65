"""The files that a compile or a link read, and whether it would read the same ones again."""
