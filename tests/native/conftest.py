"""Fixtures that build kernels by hand. A build serves all tests that ask for the same one."""

import functools
import shutil

import pytest

from harness import Project
from native_kernels import COMPILERS, build_kernel, build_machine_model


@pytest.fixture(scope="session")
def build(tmp_path_factory, make_environment):
    folder = tmp_path_factory.mktemp("model")
    model = build_machine_model(Project(folder / "project", make_environment(folder)))

    @functools.cache
    def build(compiler, source, ratio, *flags, hazards="off"):
        return build_kernel(tmp_path_factory.mktemp("kernel"), model, compiler, source, ratio, flags, hazards)

    return build


@pytest.fixture(scope="session")
def any_compiler():
    return next(filter(shutil.which, COMPILERS), None) or pytest.skip("no C++ compiler is installed")
