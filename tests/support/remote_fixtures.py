"""What the tests of remote execution share. Workers have a toolkit of their own, in another place."""

import re
import shutil
from contextlib import ExitStack, closing

import pytest

import standin
from harness import Project
from remote_server import Casd, Proxy

WORKERS_TOOLKIT = "/opt/workers/cann"


class Farm:
    def __init__(self, tmp_path, stack, operators=False):
        self.toolkit = standin.install(tmp_path / "workers", operators=operators)
        self._stack = stack
        self.server = stack.enter_context(closing(Casd(tmp_path / "casd", {WORKERS_TOOLKIT: self.toolkit.root})))
        self.words = self.through(self.server)

    def through(self, server):
        return f"remote={server.url}", f"remote_cann={WORKERS_TOOLKIT}"

    def proxy(self, *credentials):
        return self._stack.enter_context(closing(Proxy(self.server.address, *credentials)))


@pytest.fixture
def farm(tmp_path):
    with ExitStack() as stack:
        yield Farm(tmp_path, stack)


def compiles(toolkit):
    return sum("-c" in call["argv"] for call in toolkit.calls())


def counts(run):
    """The steps that the server executed, that came from its cache, and that were compiled here instead."""
    print(run.text)  # Shown if the test fails.
    summary = re.search(r"ascend: remote: .*", run.out).group()
    return tuple(int(number) for number in re.findall(r"\d+", summary))


def clone(project, name):
    """Another checkout, with an empty cache of its own."""
    root = project.root.parent / name / "checkout"
    shutil.copytree(project.root, root, symlinks=True, ignore=shutil.ignore_patterns("build", ".sconsign*"))
    return Project(root, {**project.environment, "SCONS_ASCEND_CACHE_DIR": str(root.parent / "cache")})


def local_outputs(project, *words):
    """What a build with no server and no cache makes of the project as it is now."""
    shutil.rmtree(project.root.parent / "local", ignore_errors=True)
    local = clone(project, "local")
    local.scons(*words)
    assert local.outputs()
    return local.outputs()
