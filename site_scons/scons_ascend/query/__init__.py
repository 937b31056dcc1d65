"""plan.json, and the answers that come from it: affected targets, CI keys, drawings and the report."""
