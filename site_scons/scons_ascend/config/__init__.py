"""What the user declared and what is installed: manifests, toolchain files and the toolkit."""
