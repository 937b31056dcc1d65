"""What the built-in targets and ``scons -c`` do."""
