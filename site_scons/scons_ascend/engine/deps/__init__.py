"""The headers that a compile read, and whether it would read the same ones again."""
