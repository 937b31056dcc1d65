"""The checker: each kind of hazard as a planted bug with a clean twin, and the setting that says what it does."""

import itertools
import re
from random import Random

import numpy as np
import pytest

from harness import CHECKOUT, HOST
from native_kernels import LaunchError, failure

pytestmark = pytest.mark.slow

SOURCE = CHECKOUT / "tests/data/subset/hazards.cpp"
PIPES, BARRIER, CORES = "race between pipes", "missing barrier", "race between cores"
UNWRITTEN, OVERLAP, UNDEFINED = "unwritten memory in a result", "operands that partly overlap", "undefined use"

#: For each kernel, the kind of its hazard and more words of the report.
PLANTED = {
    "copy_then_compute": (PIPES, "MTE2 writes bytes 32 to 96 of UB", "V reads bytes 32 to 96", "HardEvent::MTE2_V"),
    "compute_then_copy": (PIPES, "HardEvent::V_MTE3"),
    "reversed_flag": (PIPES, "HardEvent::MTE2_V"),
    "flag_set_too_soon": (PIPES, "HardEvent::MTE2_V"),
    "buffer_reused": (PIPES, "Abs: V reads", "HardEvent::V_MTE2"),
    "order_passes_through_a_third_pipe": (PIPES, "HardEvent::MTE2_MTE3"),
    "masks_split_a_block": (BARRIER, "bytes 8 to 12 of UB"),
    "no_enque": (PIPES, "HardEvent::MTE2_V"),
    "wrong_queue_position": (PIPES, "HardEvent::V_MTE3"),
    "copies_overlap": (BARRIER, "bytes 224 to 256 of UB", "PipeBarrier<PIPE_MTE2>"),
    "result_read_back": (PIPES, "bytes 0 to 32 of the launch's array 1", "HardEvent::MTE3_MTE2"),
    "vector_after_vector": (BARRIER, "PipeBarrier<PIPE_V>"),
    "scalar_after_vector": (PIPES, "GetValue: S reads bytes 12 to 16 of UB", "HardEvent::V_S"),
    "copy_after_scalar": (PIPES, "SetValue: S writes bytes 4 to 8 of UB", "HardEvent::S_MTE3"),
    "cores_write_the_same": (CORES, "block 0: DataCopy", "block 1: DataCopy", "bytes 224 to 256 of the launch's"),
    "cores_add_to_the_same": (CORES, "atomically updates"),
    "no_sync_all": (CORES, "SyncAll"),
    "signal_on_wrong_pipe": ("cross-core flag on the wrong pipe", "from PIPE_V", "Set the flag on PIPE_MTE3"),
    "shared_line": ("shared cache line", "bytes 0 to 4", "bytes 60 to 64"),
    "stale_line": ("write left in a cache", "DataCacheCleanAndInvalid"),
    "signal_through_memory": ("cross-core flag on the wrong pipe", "from PIPE_S"),
    "signal_by_atomic_add": (CORES, "bytes 0 to 256 of the launch's array 1"),
    "set_twice": ("flag set twice", "event 2 of MTE2_V"),
    "left_set": ("flag left set", "event 5 of V_MTE3"),
    "partial_overlap": (OVERLAP, "dst at UB address 0 and src1 at 32"),
    "repeat_feeds_the_next": (OVERLAP, "src0 at UB address 0 is read after an earlier repeat"),
    "unwritten_result": (UNWRITTEN, "bytes 120 to 128 of the launch's array 1"),
    "unwritten_scalar": (UNWRITTEN, "bytes 8 to 12 of UB"),
    "unwritten_padding": (UNWRITTEN, "ReduceSum"),
    "beyond_an_added_buffer": ("access beyond a buffer", "vector_dup: dst needs bytes 0 to 256", "which has 128"),
    "zero_block_stride": (UNDEFINED, "the block stride of dst is 0"),
    "padding_of_64_bits": (UNDEFINED, "can only be 0"),
    "nine_queued_buffers": (UNDEFINED, "9 buffers"),
}
MENDED_BY_AUTO_SYNC = {"masks_split_a_block", "vector_after_vector", "scalar_after_vector", "copy_after_scalar"}


@pytest.fixture(scope="module")
def by_hand(build, any_compiler):
    """It is compiled once for all cores, so that a launch chooses their kind."""
    return build(any_compiler, SOURCE, (0, 0), "-Wno-unused-parameter", hazards="error")


@pytest.fixture(scope="module")
def by_compiler(build, any_compiler):
    flags = ("-O0", "-Wno-unused-parameter", "-DSCONS_ASCEND_AUTO_SYNC")
    return build(any_compiler, SOURCE, (0, 0), *flags, hazards="error")


def arrays():
    """Two arrays that begin at cache lines, as on a device."""
    memory = np.zeros(2048 + 16, np.float32)
    first = -memory.ctypes.data % 64 // 4
    return memory[first : first + 2048].reshape(2, 1024)


def marked_lines(name):
    text = SOURCE.read_text()
    start = text.index(f"KERNEL {name}(")
    body = text[start : text.index("\n}\n", start)]
    marks = [re.search(rf"// .*{word}", body) for word in ("first", "second")]
    return [text.count("\n", 0, start + mark.start()) + 1 for mark in marks if mark]


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_hazard_is_reported_once_with_its_lines(by_hand, name):
    kind, *words = PLANTED[name]
    report = failure(by_hand, name, 2, *arrays(), np.False_, ratio=(0, 1))
    assert [line for line in report.splitlines() if not line.startswith(" ")] == [kind]
    assert [int(line) for line in re.findall(r"^  hazards\.cpp:(\d+): ", report, re.MULTILINE)] == marked_lines(name)
    assert [text for text in words if text not in report] == []


@pytest.mark.parametrize("name", [*PLANTED, "cores_write_equal_values"])
def test_its_twin_is_clean(by_hand, name, capfd):
    by_hand.launch(name, 2, *arrays(), np.True_, ratio=(0, 1))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", PLANTED)
def test_auto_sync_mends_only_what_the_compiler_would(by_compiler, name, capfd):
    if name in MENDED_BY_AUTO_SYNC:
        by_compiler.launch(name, 2, *arrays(), np.False_, ratio=(0, 1))
        assert capfd.readouterr().err == ""
    else:
        report = failure(by_compiler, name, 2, *arrays(), np.False_, ratio=(0, 1))
        assert report.startswith(f"{PLANTED[name][0]}\n  hazards.cpp:{marked_lines(name)[0]}: ")


def test_equal_values_written_twice_are_only_a_warning(by_hand, capfd):
    by_hand.launch("cores_write_equal_values", 2, *arrays(), np.False_, ratio=(0, 1))
    assert capfd.readouterr().err.startswith("ascend: warning: equal values written twice\n")


@pytest.mark.parametrize(
    ("missing", "fix"),
    [(1, "HardEvent::MTE2_MTE1"), (2, "HardEvent::MTE1_M"), (3, "PipeBarrier<PIPE_M>"), (4, "HardEvent::M_FIX")],
)
def test_each_step_of_a_cube_core_needs_its_flag_even_with_auto_sync(by_compiler, missing, fix):
    by_compiler.launch("cube_path", 2, *arrays(), np.int32(0), ratio=(1, 0))
    report = failure(by_compiler, "cube_path", 2, *arrays(), np.int32(missing), ratio=(1, 0))
    assert set(re.findall(r"HardEvent::\w+|PipeBarrier<\w+>", report)) == {fix}


def test_all_blocks_must_run_at_once_to_meet(by_hand):
    by_hand.launch("meet_all", 48, ratio=(0, 1))
    assert "it waits for 49 blocks, but only 48 run" in failure(by_hand, "meet_all", 49, ratio=(0, 1))
    assert "it waits for 25 blocks, but only 24 run" in failure(by_hand, "meet_all", 25, ratio=(1, 2))


COPY_IN, COMPUTE, COPY_OUT, SET, WAIT, PIPE_BARRIER = range(6)
V, MTE2, MTE3 = 1, 4, 5


def random_steps(random):
    """Each flag that is set is waited for once, at some later place."""
    steps, pending = [], []
    for kind in random.choices([COPY_IN, COMPUTE, COPY_OUT, SET, WAIT, PIPE_BARRIER], [1, 1, 1, 5, 6, 1], k=30):
        pipes = tuple(random.sample([V, MTE2, MTE3], 2))
        if kind == SET and pipes not in pending:
            pending.append(pipes)
            steps.append((SET, *pipes))
        elif kind == WAIT and pending:
            steps.append((WAIT, *pending.pop(random.randrange(len(pending)))))
        elif kind == PIPE_BARRIER:
            steps.append((kind, *pipes))
        elif kind < SET:
            steps.append((kind, random.randrange(12), random.randrange(12)))
    return steps + [(WAIT, *pipes) for pipes in pending]


def has_race(steps):
    """Work it out with the set of instructions that each pipe has waited for, and every pair of accesses."""
    begun, awaited = ({pipe: set() for pipe in (V, MTE2, MTE3)} for _ in range(2))
    flags, accesses = {}, []
    for index, (kind, a, b) in enumerate(steps):
        if kind == SET:
            flags[a, b] = begun[a] | awaited[a]
        elif kind == WAIT:
            awaited[b] |= flags[a, b]
        elif kind == PIPE_BARRIER:
            awaited[a] |= begun[a]
        else:
            pipe, uses = [(MTE2, [(a, True)]), (V, [(b, False), (a, True)]), (MTE3, [(a, False)])][kind]
            for (earlier, earlier_pipe, earlier_block, wrote), (block, writes) in itertools.product(accesses, uses):
                conflicts = block == earlier_block and (wrote or (writes and pipe != earlier_pipe))
                if conflicts and earlier not in awaited[pipe]:
                    return True
            accesses += [(index, pipe, *use) for use in uses]
            begun[pipe].add(index)
    return False


def test_random_programs_race_exactly_when_two_accesses_have_no_order(by_hand):
    outcomes = []
    for seed in range(200):
        steps = random_steps(Random(seed))
        try:
            by_hand.launch("run_steps", 1, *arrays(), np.int32(steps), np.int32(len(steps)), ratio=(0, 1))
            report = ""
        except LaunchError as error:
            report = str(error)
        assert report.startswith((PIPES, BARRIER)) if has_race(steps) else report == "", f"seed {seed}: {report}"
        outcomes.append(bool(report))
    assert 40 < sum(outcomes) < 160


KERNEL = """
    #include "kernel_operator.h"
    using namespace AscendC;
    extern "C" __global__ __aicore__ void k(GM_ADDR x) {
        LocalTensor<float> local(TPosition::VECCALC, 0, 8);
        Duplicate(local, 2.0f, 8);
        Abs(local, local, 8);
        SyncAll();
    }
"""
CHECK = 'import numpy\ndef check(kernel): kernel.launch("k", 1, numpy.zeros(8))'


def test_the_settings_and_the_type_reach_the_checker(project):
    project.write("src/my kernel.cpp", KERNEL)
    project.write("check.py", CHECK)
    project.manifest("""
        socs: [host]
        defaults: {opt_level: 0}
        kernels:
          warned: {sources: src/*.cpp, check: check.py, type: aiv_only}
          strict: {sources: src/*.cpp, check: check.py, type: mix_aiv_1_0, hazards: error, auto_sync: false}
          silent: {sources: src/*.cpp, check: check.py, type: aiv_only, hazards: off, auto_sync: false}
    """)
    built = project.scons()
    assert len(built.ran("prepare")) <= 1
    assert len({(project / HOST / f"obj/{name}/machine-model.o").read_bytes() for name in ("warned", "strict")}) == 1

    run = project.scons("check", "-k", "-j1", fails=True)
    core = "vector core 0 of block 0"
    assert re.findall(r"ascend: warning: (.*\n.*)", run.text) == [
        f"cross-core flag in a kernel that has none\n  src/my kernel.cpp:7: {core}: SyncAll: "
        "the kernel's type is not a mix_* one"
    ]
    assert re.findall(r"of kernel '(\w+)' failed: (.*)", run.text) == [("strict", "missing barrier")]
    assert f"src/my kernel.cpp:6: {core}: Abs: V reads bytes 0 to 32 of UB" in run.text


def test_the_toolchain_file_gives_the_sizes_and_the_model_is_not_built_again(project):
    project.write("k.cpp", KERNEL.replace("SyncAll();", ""))
    project.write("check.py", CHECK)
    project.write("chips/host.yaml", "extends: host\ndefines: {SCONS_ASCEND_UB_BYTES: 16}\n")
    kernels = "socs: [host]\nkernels: {k: {sources: k.cpp, check: check.py, type: aiv_only, opt_level: 0}}\n"
    project.manifest(kernels)
    project.scons("check")
    project.manifest(kernels + "toolchains: [chips]\n")
    run = project.scons("check", fails=True)
    assert (
        "k.cpp:4: vector core 0 of block 0: LocalTensor: 32 bytes at address 0 do not fit in UB, which has 16"
        in run.err
    )
    assert [step for step in run.steps if step.startswith("prepare")] == []
