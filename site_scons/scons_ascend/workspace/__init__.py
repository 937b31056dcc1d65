"""A project's declarations together with this machine's toolkit, for each SoC and profile."""
