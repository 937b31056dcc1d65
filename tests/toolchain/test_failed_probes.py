"""A probe that could not finish has given no answer."""

import os

import pytest

from scons_ascend.errors import AscendError
from scons_ascend.toolchain import identify

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "script, said",
    [
        ("kill -9 $$", "killed by signal 9"),
        ("exit 143", "killed by signal 15"),
        ("echo 'g++: fatal error: Killed signal terminated program cc1plus'; exit 1", "Killed signal"),
        ("echo 'probe.o: No space left on device'; exit 1", "No space left"),
    ],
)
def test_trouble_with_the_machine_is_an_error(script, said):
    with pytest.raises(AscendError, match=said):
        identify.output_of(["sh", "-c", script], os.environ)


def test_a_probe_that_hangs_is_an_error(monkeypatch):
    monkeypatch.setattr(identify, "_TIME_LIMIT_SECONDS", 0.1)
    with pytest.raises(AscendError, match="took more than"):
        identify.output_of(["sleep", "30"], os.environ)


def test_a_refusal_is_an_answer():
    assert identify.output_of(["sh", "-c", "echo unknown flag; exit 1"], os.environ) == (False, "unknown flag\n")


def test_a_killed_probe_is_not_remembered(npu, toolkit):
    npu.kernels(add="aiv_only")
    toolkit.faults({"match": ["probe.cpp"], "signal": "SIGKILL"})
    assert "a probe of bisheng was killed by signal 9" in npu.scons(fails=True).text
    toolkit.faults()
    assert "-ffile-prefix-map" in npu.scons("verbose=1").out


def test_cache_force_probes_again(project):
    script = '#!/bin/sh\ncase "$*" in *prefix-map*) test -e "$0.refuses" && exit 1;; esac\nexec g++ "$@"\n'
    compiler = project.write("tools/compiler", script)
    compiler.chmod(0o755)
    marker = project.write("tools/compiler.refuses", "")
    project.write("main.cpp", "int main() {}")
    project.manifest("socs: [host]\nprograms: {demo: {host_sources: main.cpp}}")
    assert "-ffile-prefix-map" not in project.scons("verbose=1", CXX=compiler).out
    marker.unlink()
    assert project.scons(CXX=compiler).steps == []
    assert "-ffile-prefix-map" in project.scons("verbose=1", "cache=force", CXX=compiler).out
    assert project.scons(CXX=compiler).steps == []
