"""How op_build spells names."""

import re


def snake_case(name):
    """MoeGatingTopK becomes moe_gating_top_k, and AddRMSNorm becomes add_rms_norm."""
    word_start = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
    return re.sub(word_start, "_", name).lower()


def camel_case(name):
    first, *others = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in others)


def first_config(operator):
    """The tensors' names and their presence are taken to be the same on all SoCs."""
    return next(iter(operator["configs"].values()), {"inputs": [], "outputs": [], "options": {}})
