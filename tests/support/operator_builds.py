"""What the tests of operator packages for NPUs share."""

import json

import pytest

import standin
from harness import A2

TREE = f"{A2}/vendors/ops"
KERNELS = "op_impl/ai_core/tbe/kernel"
#: The host compiles take most of each test's time, and their speed of execution does not matter.
MANIFEST = """\
packages:
  ops:
    operators: ["ops/*"]
    host_flags: [-O0]
"""


@pytest.fixture
def toolkit(tmp_path):
    """It takes the place of the usual one, so that the fixture `npu` has the operator tools."""
    return standin.install(tmp_path / "cann", operators=True)


def declare(project, *operators, more=""):
    for operator in operators:
        operator.write(project / "ops")
    project.write("ascend.yaml", (MANIFEST + "".join(f"    {line}\n" for line in more.splitlines())).encode())


def key_compiles(toolkit):
    """Return the command of each compile of a tiling key since the last call."""
    calls = [call["argv"] for call in toolkit.calls()]
    return [argv for argv in calls if "-E" not in argv and any(word.startswith("-Dauto_gen_") for word in argv)]


def tree_files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def binaries(project, tree=TREE, soc="ascend910b"):
    """Return the JSON of each binary by its name."""
    paths = sorted((project / tree / KERNELS / soc).glob("*/*.json"))
    return {path.stem: json.loads(path.read_text()) for path in paths}
