"""How the generators read ops-info and write files."""

import os


def read_ops_info(path, types=None):
    """Return the operators by type. In each, a line a.b=c is {a: {b: c}}."""
    operators = {}
    with open(path, encoding="utf-8") as file:
        for line in file.read().splitlines():
            if line.startswith("["):
                operator = operators.setdefault(line.strip("[]"), {})
            elif line:
                key, _, value = line.partition("=")
                group, _, name = key.partition(".")
                operator.setdefault(group, {})[name] = value
    return {name: operator for name, operator in operators.items() if types is None or name in types}


def tensors_of(operator, side):
    """`side` is "input" or "output"."""
    tensors = []
    while tensor := operator.get(f"{side}{len(tensors)}"):
        tensors.append(tensor)
    return tensors


def overwrite(path, text):
    """Like the vendor's generators, leave the rest of a longer file in place, and let only the owner read a new one."""
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w", encoding="utf-8") as file:
        file.write(text)
