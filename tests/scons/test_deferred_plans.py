"""A target that waits for a generator or a scan holds up only what needs it.

No test here measures time. A generator waits until the unrelated work has left a file, so a barrier makes it give up.
"""

import pytest

from harness import A2, kernel_source

WAIT_THEN_WRITE = """
import os, sys, time
deadline = time.monotonic() + 120
while not all(map(os.path.exists, sys.argv[2:])):
    if time.monotonic() > deadline:
        sys.exit("the unrelated work never ran")
    time.sleep(0.02)
open(sys.argv[1] + "/n.h", "w").write("#define N 1")
"""
DECLARED_IN_SOURCE = "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); x[0] = 1;"


@pytest.mark.parametrize("nodes", ["stale", "all"])
def test_a_slow_generator_holds_up_only_its_user(npu, nodes):
    npu.write("gen.py", WAIT_THEN_WRITE)
    npu.write("user.cpp", kernel_source("user", "x[0] = N;", '#include "n.h"'))
    npu.write("plain.cpp", kernel_source("plain"))
    npu.write("scanned.cpp", kernel_source("scanned", DECLARED_IN_SOURCE))
    npu.sconstruct(f"""
        unrelated = [File(path).abspath for path in ("own.txt", "{A2}/kernels/plain.o", "{A2}/lib/libops.so")]
        command = ["{{python}}", "gen.py", "{{out}}", *(f"{{path}}" for path in unrelated)]
        slow = env.AscendGenerator("slow", command=command, outputs="n.h")
        env.AscendKernel("user", "user.cpp", type="aiv_only", needs=slow)
        env.AscendKernel("plain", "plain.cpp", type="aiv_only")
        env.AscendLibrary("ops", kernels=env.AscendKernel("scanned", "scanned.cpp"))
        env.Command("own.txt", "gen.py", Copy("$TARGET", "$SOURCE"))
    """)
    run = npu.scons("-j2", f"nodes={nodes}")
    assert run.steps[-2:] == ["compile user (vec) user.cpp", f"link {A2}/kernels/user.o"]
    assert "is up to date" not in run.out
    assert run.out.splitlines()[-2].startswith(f"[{len(run.steps)}/{len(run.steps)}]")


def test_a_failed_scan_stops_what_needs_it_and_nothing_else(npu):
    npu.write("bad.cpp", kernel_source("bad", DECLARED_IN_SOURCE, '#include "absent.h"'))
    npu.write("untyped.cpp", kernel_source("untyped") + "__global__ __cube__ void typed(GM_ADDR x) {}")
    npu.write("good.cpp", kernel_source("good", DECLARED_IN_SOURCE))
    npu.manifest("""
        kernels: {bad: {sources: bad.cpp}, untyped: {sources: untyped.cpp}, good: {sources: good.cpp}}
        libraries: {of_bad: {kernels: [bad, good]}, of_untyped: {kernels: untyped}, of_good: {kernels: good}}
    """)
    run = npu.scons("-k", "-j4", fails=True)
    assert run.linked == ["good.o", "libof_good.so"]
    assert len(run.result["failures"]) == 2
    assert "cycle" not in run.err


def test_a_chain_of_waits_is_built_in_one_run_and_then_needs_no_plan(npu):
    npu.write("gen.py", 'import sys; open(sys.argv[1] + "/" + sys.argv[2], "w").write(open(sys.argv[3]).read())')
    npu.write("k.in", kernel_source("k", DECLARED_IN_SOURCE))
    npu.write("main.cpp", '#include "aclrtlaunch_k.h"\nint main() { return 0; }')
    npu.manifest("""
        generated:
          first: {command: "{python} gen.py {out} k.txt k.in", outputs: k.txt}
          second: {command: "{python} gen.py {out} k.cpp {first}/k.txt", outputs: k.cpp, needs: first}
        kernels: {k: {sources: "{second}/*.cpp"}}
        libraries: {ops: {kernels: k}}
        programs: {tool: {host_sources: main.cpp, libraries: ops}}
    """)
    assert npu.scons("-j4", "tool").linked == ["tool", "k.o", "libops.so"]
    # SCons has left its own database in the project's folder, whose listing the plans rest on.
    assert npu.scons("tool").steps == []
    run = npu.scons("tool", PYTHONPROFILEIMPORTTIME=1)
    assert (run.steps, "planner" in run.err) == ([], False)


def test_a_plan_goes_on_when_what_it_waits_for_was_built_for_another_target(project):
    project.write("table.c", "int main() { return 0; }")
    project.manifest("""
        generated:
          first: {command: [cp, table.c, "{out}"], outputs: table.c}
          second: {command: [cp, "{first}/table.c", "{out}"], outputs: table.c, needs: first}
        programs: {p: {host_sources: "{first}/*.c"}}
    """)
    assert project.scons("soc=host", "-j1").linked == ["p"]
