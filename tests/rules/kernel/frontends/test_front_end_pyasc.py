"""Python kernels, through the real pyasc."""

import re
import sys

import numpy
import pytest

import published
import standin
from harness import A2, CHECKOUT, HOST
from scons_ascend import runtime
from scripts import script

pytestmark = [pytest.mark.slow, pytest.mark.installs]

OFFSETS = "import asc\n\n@asc.jit\ndef first_of(size: asc.ConstExpr[int]):\n    return asc.get_block_idx() * size\n"
TINY = "import asc\n\n@asc.jit{}\ndef k(x: asc.GlobalAddress):\n    {}\n"


@pytest.fixture
def pyasc(project, tmp_path):
    """A project whose pyasc is in an interpreter of its own."""
    folder = published.package("pyasc==1.1.1", "pybind11==2.13.1", "typing_extensions")
    python = script(tmp_path / "other/python", f'PYTHONPATH="{folder}" exec "{sys.executable}" "$@"')
    toolkit = standin.install(tmp_path / "subset", headers="subset")
    project.environment.update(SCONS_ASCEND_PYASC_PYTHON=python, ASCEND_HOME_PATH=toolkit.root, SOC_VERSION="a2")
    project.write("ops/scale.py", (CHECKOUT / "tests/data/front_ends/scale.py").read_bytes())
    project.write("ops/offsets.py", OFFSETS)
    return project


def test_a_python_kernel_builds_for_a2_matches_numpy_and_follows_its_imports(pyasc):
    pyasc.manifest("""
        kernels:
          scale:
            sources: ops/scale.py
            pyasc: {arguments: {x: "*float32", y: fp32*, TILE: 64}, verify_sync: true, strip_loc: true}
    """)
    run = pyasc.scons("soc=a2,host")
    assert (run.compiled, run.err) == (["scale (vec)"] * 2, "")
    (entry,) = pyasc.description("scale")["scons_ascend"]["entries"]
    assert (entry["type"], entry["symbols"]) == ("aiv_only", {"vec": "scale"})
    assert [parameter.get("supplied") for parameter in entry["parameters"]] == [None, None, None, "ffts_pointer"]
    x = numpy.random.default_rng(0).standard_normal(4 * 64, dtype=numpy.float32)
    runtime.load(pyasc / HOST / "kernels/scale.json").launch("scale", 4, x, y := numpy.zeros_like(x), 2.5)
    numpy.testing.assert_array_equal(y, x * numpy.float32(2.5))

    assert pyasc.scons().steps == []
    pyasc.write("ops/offsets.py", "# A comment.\n" + OFFSETS)
    assert pyasc.scons().steps == ["translate scale ops/scale.py"]
    pyasc.replace("ops/offsets.py", "* size", "* size * 2")
    assert pyasc.scons().ran("compile") == ["scale (vec) ops/scale.py"]
    assert not (pyasc / "ops/__pycache__").exists()


def test_types_options_and_variants_reach_pyasc(pyasc, toolkit):
    pyasc.write("cube.py", TINY.format("(kernel_type=asc.runtime.config.KernelType.AIC_ONLY, opt_level=1)", "pass"))
    pyasc.write("plain.py", TINY.format("", "pass"))
    pyasc.manifest("""
        kernels:
          own: {sources: cube.py, pyasc: {arguments: {x: half}}}
          clash: {sources: cube.py, pyasc: {arguments: {x: half}}, type: aiv_only}
          k:
            sources: plain.py
            type: mix_aic_1_1
            pyasc: {function: k, arguments: {x: "ptr<i8>"}}
            variants:
              way: {bytes: {}, cube: {pyasc: {arguments: {x: "uint16_t *"}, matmul_cube_only: true}}}
    """)
    run = pyasc.scons("-k", f"cann={toolkit.root}", fails=True)
    assert run.compiled == ["k.bytes (cube)", "k.bytes (vec)", "k.cube (cube)", "k.cube (vec)", "own (cube)"]
    assert "'clash' has type aiv_only here, but aic_only at cube.py:4\n" in run.err
    assert "cube.py:4: warning: the decorator's opt_level has no effect" in run.err
    for name, spelling in (("own", "half"), ("k.bytes", "int8_t"), ("k.cube", "uint16_t")):
        text = next((pyasc / A2 / "gen" / name).glob("*.py-????????.cpp")).read_text()
        assert (f"(__gm__ {spelling}* " in text, "ASCENDC_CUBE_ONLY" in text) == (True, name == "k.cube")


def test_mistakes_name_the_python_file_and_line(pyasc):
    pyasc.write("syntax.py", "import asc\ndef k(:\n")
    pyasc.write("imports.py", "import asc\nimport nowhere\n")
    pyasc.write("two.py", TINY.format("", "pass") + TINY.format("", "pass").replace("def k", "def other"))
    pyasc.replace("ops/offsets.py", "get_block_idx", "get_blok_idx")
    pyasc.manifest("""
        kernels:
          syntax: {sources: syntax.py}
          imports: {sources: imports.py}
          two: {sources: two.py}
          untyped: {sources: two.py, pyasc: {function: k}}
          inner: {sources: ops/scale.py, pyasc: {arguments: {x: float32, y: float32, TILE: 8}}}
          typo: {sources: ops/scale.py, pyasc: {arguments: {TILES: 8}}}
    """)
    run = pyasc.scons("-k", fails=True)
    for message in (
        r"syntax.py:2: error: SyntaxError",
        r"imports.py:2: error: ModuleNotFoundError: No module named 'nowhere'",
        r"two.py: error: this file has several kernels\n.*from: k, other",
        r"two.py:4: error: the parameter 'x' of 'k' has no type",
        r"ops/offsets.py:5: error: AttributeError: .*get_blok_idx",
        r"ops/scale.py:8: error: 'scale' has no parameter 'TILES'\n.*x, y, factor, TILE",
    ):
        assert re.search(f"^{message}", run.err, re.MULTILINE), run.err


def test_an_interpreter_without_pyasc_is_explained(npu, tmp_path):
    npu.write("k.py", TINY.format("", "pass"))
    npu.manifest("kernels: {k: {sources: k.py}}")
    bare = script(tmp_path / "bare/python", f'exec "{sys.executable}" -IS "$@"')
    assert "pip install 'scons-ascend[pyasc]'" in npu.scons(fails=True, SCONS_ASCEND_PYASC_PYTHON=bare).err
    assert "Correct SCONS_ASCEND_PYASC_PYTHON" in npu.scons(fails=True, SCONS_ASCEND_PYASC_PYTHON="nothing").err


@pytest.mark.parametrize(("suffix", "soc"), [("py", "a5"), ("mlir", "310p"), ("mlir", "host"), ("ll", "host")])
def test_a_front_end_that_the_soc_lacks_is_one_error(npu, suffix, soc):
    npu.write(f"k.{suffix}", "")
    npu.manifest(f"kernels:\n  k: {{sources: k.{suffix}, type: aiv_only}}")
    run = npu.scons(f"soc={soc}", fails=True)
    assert re.match(rf"ascend.yaml:2:16: error: 'k': .{suffix} sources cannot be built for \w+\n.*'socs: \[", run.err)
    assert (run.err.count("error"), run.steps) == (1, [])


def test_a_struct_parameter_inserted_synchronisation_and_printing(pyasc, capsys):
    pyasc.write(
        "k.py",
        """
        import asc
        from asc.language.core.struct import Field, Struct

        class Shape(Struct):
            rows = Field(asc.int32)

        @asc.jit
        def k(x: asc.GlobalAddress, shape: Shape):
            asc.printf("%d rows", shape.rows)
        """,
    )
    pyasc.manifest("""
        kernels:
          k: {sources: k.py, pyasc: {arguments: {x: int32}}}
          synced: {sources: ops/scale.py, pyasc: {arguments: {x: half, y: half, TILE: 16}, insert_sync: true}}
    """)
    pyasc.scons("soc=host", "profile=print", "k")
    runtime.load(pyasc / "build/host/print/kernels/k.json").launch("k", 1, None, numpy.int32([12]))
    assert capsys.readouterr().out == "12 rows"
    pyasc.scons("synced")
    assert "MTE2_V" not in next((pyasc / A2).glob("gen/synced/*.cpp")).read_text()
