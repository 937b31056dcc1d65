"""The pytest fixture ``ascend``, and the option --ascend. See docs/testing.md.

pytest loads this in every project on the machine, so the rest is imported only when a test asks for the fixture.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from scons_ascend.pytest_plugin.fixture import Ascend


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("scons-ascend").addoption(
        "--ascend",
        action="append",
        default=[],
        type=_variable,
        metavar="VARIABLE=VALUE",
        help="pass a variable, such as soc=host, to the builds of the fixture 'ascend'; repeat it for several",
    )


def _variable(word: str) -> str:
    if not word.partition("=")[0].strip() or "=" not in word or word.startswith("-"):
        raise argparse.ArgumentTypeError(f"'{word}' is not of the form variable=value, such as soc=host")
    return word


@pytest.fixture(scope="session")
def ascend(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Ascend]:
    """Builds and loads targets: ascend.kernel(name), ascend.package(name) and ascend.program(name)."""
    from scons_ascend.pytest_plugin.fixture import Ascend
    from scons_ascend.pytest_plugin.surroundings import Surroundings

    surroundings = Surroundings()
    pytestconfig.pluginmanager.register(surroundings)
    yield Ascend(pytestconfig, tmp_path_factory, surroundings)
    surroundings.leave()
    pytestconfig.pluginmanager.unregister(surroundings)
