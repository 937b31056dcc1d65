"""asc_opc's command line."""
