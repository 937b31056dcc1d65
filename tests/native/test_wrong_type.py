"""On the CPU, a kernel whose type leaves it none of its work says so."""

from harness import kernel_source

BODY = """
    AscendC::TPipe pipe;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 256);
    AscendC::Duplicate(buffer.Get<float>(), 1.0f, 64);
"""


def test_only_a_launch_that_skipped_everything_points_at_the_type(project):
    project.write("k.cpp", kernel_source("k", BODY))
    project.write("check.py", 'import numpy\ndef check(kernel): kernel.launch("k", 2, numpy.zeros(8))')
    project.manifest("""
        socs: [host]
        kernels:
          wrong: {sources: k.cpp, type: aic_only, check: check.py}
          mixed: {sources: k.cpp, type: mix_aic_1_2, check: check.py}
    """)
    run = project.scons("check")
    assert len(run.ran("check")) == 2
    assert run.text.count("warning") == 1
    assert "skip vector operations, as it ran on cube cores alone. Should its type be aiv_only?" in run.text
