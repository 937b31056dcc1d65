"""The compile of one binary of an operator. adapter.py has its stages in order."""
