"""Run the operators of a built package. See docs/running-operators.md."""
