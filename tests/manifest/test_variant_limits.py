"""Which combinations the rules keep, and the limits on a whole project."""

import itertools
import json
from random import Random

import pytest

from scons_ascend.errors import AscendError, Position
from scons_ascend.manifest.reader import read_call
from scons_ascend.manifest.variants import Declaration
from scons_ascend.rules.registry import KINDS

TEN = list("0123456789")


def matches_any(rules, chosen):
    return any(all(chosen[axis] in values for axis, values in rule.items()) for rule in rules)


@pytest.mark.parametrize("seed", range(40))
def test_rules_keep_what_trying_each_in_turn_would(seed):
    random = Random(seed)
    axes = {axis: TEN[: random.randint(2, 4)] for axis in "ABC"}
    rules = {"only": [], "exclude": []}
    for _ in range(random.randint(0, 5)):
        rule = {axis: random.sample(axes[axis], random.randint(1, 2)) for axis in random.sample("ABC", 2)}
        rules[random.choice(list(rules))].append(rule)
    expected = []
    for values in itertools.product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        is_wanted = not rules["only"] or matches_any(rules["only"], chosen)
        if is_wanted and not matches_any(rules["exclude"], chosen):
            expected.append(".".join(["k", *values]))

    keywords = {"sources": "k.cpp", "variants": axes, **rules}
    written = read_call(KINDS["kernel"], "k", keywords, Position("SConstruct", 1), "")
    if expected:
        assert [target.name for target in Declaration(written, None, "").targets()] == expected
    else:
        with pytest.raises(AscendError, match="has 0 variants"):
            Declaration(written, None, "").targets()


@pytest.mark.parametrize(
    ("kernels", "message"),
    [(11, "with 'k10', the project has over 100000 targets"), (300, "with 'k200', the project has over 2000000 comb")],
)
def test_too_many_variants_in_all_are_refused_at_the_kernel_that_passes_the_limit(npu, kernels, message):
    kernel = json.dumps({"sources": "k.cpp", "variants": dict.fromkeys("ABCD", TEN)})
    npu.write("ascend.yaml", "kernels:\n" + "".join(f"  k{number}: {kernel}\n" for number in range(kernels)))
    assert message in npu.scons("-n", fails=True).err


def test_too_many_listed_targets_are_refused_before_their_keys_are_read(npu):
    npu.write("ascend.yaml", "kernels:\n" + "".join(f"  k{number}: no mapping\n" for number in range(100_001)))
    assert "ascend.yaml:1:1: error: with these kernels, the project has over 100000" in npu.scons(fails=True).err
