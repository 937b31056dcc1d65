"""Launches on the CPU with the checker on, beside NumPy, and the builds of their kernels."""

import os
import resource
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

# NumPy reads these when it is imported.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(CHECKOUT / "site_scons"))

from scons_ascend import runtime  # noqa: E402

ADD_LENGTH = 1 << 24
MATRIX_SIDE = 512
MATRIX_BLOCKS = 8
SCONSTRUCT = """\
import scons_ascend
Environment(tools=["ascend"], toolpath=[scons_ascend.TOOLPATH]).AscendProject("ascend.yaml")
"""
MANIFEST = """\
socs: [host]
defaults: {hazards: error}
kernels:
  first: {sources: first.cpp, type: aiv_only}
  add: {sources: add.cpp, type: aiv_only}
  product: {sources: product.cpp, type: aic_only}
"""


class Case(NamedTuple):
    name: str
    launch: Callable[[], object]
    #: None where there is nothing to compare with.
    with_numpy: Callable[[], object] | None


def cpu_seconds(work: Callable[[], object]) -> float:
    """Child processes count too."""

    def used() -> float:
        usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    before = used()
    work()
    return used() - before


def write_project(root: Path) -> None:
    root.mkdir(parents=True)
    (root / "SConstruct").write_text(SCONSTRUCT)
    (root / "ascend.yaml").write_text(MANIFEST)
    add = (CHECKOUT / "kernels/add/add.cpp").read_text()
    (root / "first.cpp").write_text(f"{add}\nstatic_assert(TILE > 0);\n")
    (root / "add.cpp").write_text(add)
    (root / "product.cpp").write_text((CHECKOUT / "benchmarks/product.cpp").read_text())


def build_seconds(root: Path, target: str) -> float:
    variables = {"PYTHONPATH": str(CHECKOUT / "site_scons"), "SCONS_ASCEND_CACHE_DIR": str(root.parent / "cpu-cache")}
    variables["SCONS_ASCEND_MODEL_CACHE_DIR"] = ""
    command = [sys.executable, "-m", "SCons", "-s", target]
    return cpu_seconds(lambda: subprocess.run(command, cwd=root, env={**os.environ, **variables}, check=True))


def checked_cases(root: Path) -> list[Case]:
    """Each launch is first compared with NumPy's result."""
    random = numpy.random.default_rng(0)
    add, product = (runtime.load(root / f"build/host/release/kernels/{name}.json") for name in ("add", "product"))
    x, y, z = (random.random(ADD_LENGTH, numpy.float32) for _ in range(3))
    shape = (MATRIX_SIDE, MATRIX_SIDE)
    wide_a, wide_b, c = (random.integers(-4, 5, shape).astype(numpy.float32) for _ in range(3))
    a, b = wide_a.astype(numpy.float16), wide_b.astype(numpy.float16)
    cases = [
        Case("Add, 16M floats", lambda: add.launch("add", 48, x, y, z, ADD_LENGTH), lambda: x + y),
        Case(
            "Product, 512 x 512 halves",
            lambda: product.launch("product", MATRIX_BLOCKS, a, b, c),
            lambda: wide_a @ wide_b,
        ),
        Case("Add, 8 floats", lambda: add.launch("add", 1, x[:8], y[:8], z[:8], 8), None),
    ]
    for case in cases:
        case.launch()
    numpy.testing.assert_array_equal(z, x + y)
    numpy.testing.assert_array_equal(c, wide_a @ wide_b)
    return cases


def launches(folder: Path, rounds: int) -> None:
    root = folder / "launches"
    write_project(root)
    print("| Build | CPU seconds |\n|---|---|")
    print(f"| The first vector kernel, with the machine model | {build_seconds(root, 'first'):.1f} |")
    print(f"| Another vector kernel | {build_seconds(root, 'add'):.1f} |")
    print(f"| A cube kernel | {build_seconds(root, 'product'):.1f} |")

    print("\n| Launch | CPU seconds | NumPy | Ratio |\n|---|---|---|---|")
    for case in checked_cases(root):
        ours = statistics.median(cpu_seconds(case.launch) for _ in range(rounds))
        comparison = " | "
        if case.with_numpy:
            theirs = statistics.median(cpu_seconds(case.with_numpy) for _ in range(rounds))
            comparison = f"{theirs:.4f} | {ours / theirs:.1f}"
        print(f"| {case.name} | {ours:.3f} | {comparison} |")
