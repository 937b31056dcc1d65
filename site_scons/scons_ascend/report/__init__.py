"""Files and answers derived from the plan."""
