import pytest

from harness import CHECKOUT
from matrix_script import Core


@pytest.fixture(scope="session")
def script_kernel(build, any_compiler):
    return build(any_compiler, CHECKOUT / "tests/data/machine/matrix_script.cpp", (0, 0), "-O0", hazards="error")


@pytest.fixture
def core(script_kernel):
    return Core(script_kernel, seed=16)
