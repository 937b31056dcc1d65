"""Launches on the CPU and the check command, over a small library that speaks the launcher's interface."""

import os
import subprocess
import sys
from pathlib import Path

import numpy
import pytest

import scons_ascend
from kernel_json import POINTER, UINT32, entry, parameter, write
from scons_ascend import runtime
from scons_ascend.errors import AscendError

SOURCE = r"""
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
struct Range { const void* base; uint64_t size; };
using Function = void (*)(void*, const void*);
struct Job { Function cube, vec; uint32_t counts[4]; const void* args; const Range* ranges; uint64_t range_count; };
struct Args { uint32_t *x, *y; uint32_t n; uint64_t ffts; uint64_t* ffts_pointer; char* dump; };
#define ENTRY(name, ...) extern "C" void scons_ascend_entry_##name(void* context, const void* args) { \
    const Job& job = *(const Job*)context; const Args& a = *(const Args*)args; __VA_ARGS__; }
ENTRY(add, for (uint32_t i = 0; i < a.n; i++) a.y[i] += a.x[i]; printf("added %u\n", a.n))
ENTRY(crash, a.y[0] = 99; printf("last words"); abort())
ENTRY(quit, exit(0))
ENTRY(refuse, a.y[0] = 99; throw "index 9 is out of bounds")
ENTRY(overflow, volatile int most = INT32_MAX; a.y[0] = most + 1)
ENTRY(show, printf("%d%d %u:%u x%u %ums", !!job.cube, !!job.vec, job.counts[0], job.counts[1], job.counts[2],
                   job.counts[3]);
      for (uint64_t i = 0; i < job.range_count; i++)
          printf(" %lu+%lu", (uintptr_t)job.ranges[i].base % 512, job.ranges[i].size))
ENTRY(supplied, a.y[0] = a.ffts + *a.ffts_pointer + a.dump[(75 << 20) - 1] + a.n + !a.x)
extern "C" int scons_ascend_launch(Job* job, char* error, size_t size) {
    try { (job->vec ? job->vec : job->cube)(job, job->args); }
    catch (const char* message) { return snprintf(error, size, "%s", message); }
    return 0;
}
"""
ARGUMENTS = [POINTER, POINTER, UINT32]
ENTRIES = [
    *(entry(name, ARGUMENTS) for name in ("add", "crash", "quit", "refuse", "overflow", "absent")),
    entry("mixed", ratio=[1, 2], symbols={"cube": "crash", "vec": "show"}),
    entry("single", ratio=[1, 0], symbols={"aicore": "show"}),
    entry("supplied", ARGUMENTS + [parameter("pointer", supplied=what) for what in ("ffts", "ffts_pointer", "dump")]),
]


def build(folder, *flags):
    command = ["c++", "-x", "c++", "-", "-shared", "-fPIC", *flags, "-o", folder / "built.so"]
    result = subprocess.run(command, input=SOURCE, capture_output=True, text=True)
    if result.returncode and flags:
        pytest.skip(f"this compiler cannot build with {flags}")
    assert result.returncode == 0, result.stderr
    return (folder / "built.so").read_bytes()


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return build(tmp_path_factory.mktemp("image"))


@pytest.fixture
def kernel(tmp_path, image):
    return runtime.load(write(tmp_path, image, *ENTRIES))


def test_arrays_are_updated_and_printf_is_shown(kernel, capsys):
    x, y = numpy.arange(6, dtype="u4").reshape(2, 3), numpy.ones((2, 3), "u4")
    kernel.launch("add", numpy.int64(1), x, y, 6)
    kernel.launch("add", 1, numpy.zeros((0, 3), "u4"), numpy.array(1, "u4"), 0)
    assert y.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert capsys.readouterr().out == "added 6\nadded 0\n"


def test_overlapping_arrays_alias(kernel):
    values = numpy.ones(5, "u4")
    kernel.launch("add", 1, values[:4], values[1:], 4)
    assert values.tolist() == [1, 2, 3, 4, 5]


def test_read_only_arrays_are_inputs(kernel):
    values = numpy.ones(2, "u4")
    values.flags.writeable = False
    with pytest.raises(AscendError, match="wrote to a read-only array"):
        kernel.launch("add", 1, values, values, 2)
    assert values.tolist() == [1, 1]


def test_the_job_describes_cores_and_buffers(kernel, capsys):
    kernel.launch("mixed", 8, numpy.zeros(3, "u1"), None, numpy.zeros(5), timeout=0.25)
    assert capsys.readouterr().out == "11 1:2 x8 250ms 0+3 0+40"
    kernel.launch("single", 2)
    assert capsys.readouterr().out.startswith("10 0:0 x2 ")


def test_supplied_parameters_are_zero(kernel):
    result = numpy.zeros(1, "u4")
    kernel.launch("supplied", 1, None, result, 41)
    assert result[0] == 42


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("crash", r"it crashed \(Abort"),
        ("quit", "its process ended early"),
        ("refuse", "index 9 is out of bounds"),
        ("absent", "its image cannot be loaded.*scons_ascend_entry_absent"),
    ],
)
def test_a_failure_raises_and_changes_nothing(kernel, capsys, name, message):
    result = numpy.zeros(1, "u4")
    with pytest.raises(AscendError, match=f"'{name}' of kernel 'demo' failed: {message}"):
        kernel.launch(name, 1, None, result, 0)
    assert result[0] == 0 and kernel.launches == 0
    assert capsys.readouterr().out == ("last words" if name == "crash" else "")


def test_a_rebuild_does_not_disturb_a_loaded_kernel(kernel, tmp_path):
    rebuilt = runtime.load(write(tmp_path, b"something else", *ENTRIES))
    values = numpy.ones(1, "u4")
    kernel.launch("add", 1, values, values, 1)
    assert values[0] == 2
    with pytest.raises(AscendError, match="cannot be loaded"):
        rebuilt.launch("add", 1, values, values, 1)


def test_sanitizer_reports_fail_the_launch(tmp_path):
    image = build(tmp_path, "-g", "-fsanitize=address,undefined")
    kernel = runtime.load(write(tmp_path, image, *ENTRIES, sanitize=True))
    x, y = numpy.ones(4, "u4"), numpy.ones(3, "u4")
    kernel.launch("add", 1, x, y, 3)
    assert y.tolist() == [2, 2, 2]
    for name, message in [
        ("add", "AddressSanitizer: heap-buffer-overflow"),
        ("overflow", "runtime error: signed integer overflow"),
        ("refuse", "index 9 is out of bounds"),
    ]:
        with pytest.raises(AscendError, match=f"failed: {message}"):
            kernel.launch(name, 1, x, y, 4)


LAUNCH = "def check(kernel):\n    kernel.launch('add', 1, None, None, 0)\n"


@pytest.mark.parametrize(
    ("script", "error"),
    [
        (LAUNCH + "    import beside\n    assert beside.ANSWER == 42", ""),
        (LAUNCH + "    assert 1 == 2", "checks/add.py:3: error: failed: assert 1 == 2\n"),
        (LAUNCH + "    import numpy\n    numpy.testing.assert_allclose(1, 2)", "checks/add.py:4: error: Not equal to"),
        (LAUNCH + "    {}['x']", "checks/add.py:3: error: KeyError: 'x'\n"),
        (LAUNCH + "    raise SystemExit(0)", "checks/add.py:3: error: SystemExit: 0\n"),
        (LAUNCH + "    return False", "checks/add.py: error: check(kernel) returned False"),
        (LAUNCH + "    1 +", "checks/add.py:3: error: invalid syntax"),
        (LAUNCH.replace("add", "ad"), "checks/add.py:2: error: kernel 'demo' has no entry 'ad'"),
        ("def check(kernel): pass", "checks/add.py: error: check(kernel) launched nothing"),
        ("", "checks/add.py: error: the script has no function 'check'"),
    ],
    ids=range(10),
)
def test_the_check_command(kernel, tmp_path, script, error):
    folder = tmp_path / "checks"
    folder.mkdir()
    (folder / "add.py").write_text(script)
    (folder / "beside.py").write_text("ANSWER = 42")
    env = {**os.environ, "PYTHONPATH": str(Path(scons_ascend.__file__).parents[1])}
    command = [sys.executable, "-m", "scons_ascend.runtime.check", "checks/add.py", "demo.json"]
    result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert result.returncode == bool(error) == bool(result.stderr)
    assert result.stderr.startswith(error) and "Traceback" not in result.stderr
    assert not (folder / "__pycache__").exists()
