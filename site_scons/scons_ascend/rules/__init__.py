"""A folder for each kind of target, with its keys, its products, its planner and its actions."""
