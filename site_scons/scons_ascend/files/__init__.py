"""Looking at the disk, and remembering what was seen."""
