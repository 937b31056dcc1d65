"""What users declare: manifests, keyword arguments and command-line variables."""
