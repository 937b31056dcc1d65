"""Running steps: processes, records, the cache and checks of what came out."""
