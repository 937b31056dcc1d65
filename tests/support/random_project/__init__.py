"""A project that can be edited at random and still builds. Values come from small sets, so old states come back.

A ``World`` holds the files and the manifest. Each ``Part`` adds targets or surroundings to it, and has edits for them.
To cover a new kind of target, write a part, and list it in a scenario of tests/e2e/test_random_edits.py.
"""
