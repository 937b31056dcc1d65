"""The manual's examples work, and its tables are complete."""

import re
import runpy
import shlex
import sys
import zipfile

import numpy
import pytest

from harness import CHECKOUT
from manual import blocks
from scons_ascend import runtime
from scons_ascend.manifest import keys, yaml_tree
from scons_ascend.rules.registry import KINDS
from scons_ascend.toolchain import reader

PAGES = sorted([*CHECKOUT.glob("README*.md"), *CHECKOUT.glob("docs/**/*.md")])
BLOCK = re.compile(r"(?:^`([^`\n]+)`:\n\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def apply_diff(diff, file):
    lines = diff.splitlines(keepends=True)
    old = "".join(line[1:] for line in lines if not line.startswith("+"))
    new = "".join(line[1:] for line in lines if not line.startswith("-"))
    assert file.read_text().count(old) == 1
    file.write_text(file.read_text().replace(old, new))


def run_transcript(transcript, project):
    """The first line is a command. Each other line is a part of what it prints."""
    command, *shown = transcript.splitlines()
    build = project.scons(*shlex.split(command.removeprefix("$ scons ")), fails="  failed  " in transcript)
    assert [line for line in shown if line.strip() not in build.out + build.err] == []
    return build


def follow(page, project):
    """Write the files and run the commands of a page. Return the runs of scons."""
    (project / "SConstruct").unlink()
    builds = []
    for block in blocks(page):
        path, language, text = block.path, block.language, block.text
        if language == "diff":
            apply_diff(text, project.root / path)
        elif path:
            project.write(path, text)
        elif language == "console" and text.startswith("$ scons "):
            builds.append(run_transcript(text, project))
        elif language == "sh":
            for program, *words in map(shlex.split, text.splitlines()):
                if program == "scons":
                    builds.append(project.scons(*words))
                elif program in ("pip", "pytest"):
                    project.command(sys.executable, "-m", program, *words)
                else:
                    assert program == "scons-ascend"
                    project.cli(*words)
    return builds


@pytest.mark.slow
def test_the_tutorial_runs(project):
    checked = []
    for build in follow("first-kernel.md", project):
        checked += build.ran("check")
    assert checked == ["add", "matmul", "matmul_relu", *["scale"] * 5]


@pytest.mark.slow
def test_the_operator_tutorial_ends_with_a_wheel_that_runs(project, tmp_path):
    builds = follow("first-operator.md", project)
    assert [build.ran("check") for build in builds] == [["my_scale_ops"]] * 2
    (wheel,) = (project / "dist").iterdir()
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    (session,) = [block.text for block in blocks("first-operator.md") if block.language == "pycon"]
    (tmp_path / "site/session.txt").write_text(session)
    run = project.command(sys.executable, "-m", "doctest", "-v", "session.txt", cwd=tmp_path / "site")
    assert "2 passed" in run.out

    package = runtime.load_package(project / "build/host/release/vendors/my_scale_ops")
    with pytest.raises(runtime.AscendError, match="x and r must have the same shape"):
        package.run("MyScale", numpy.zeros(4, numpy.float32), numpy.zeros(5, numpy.float32))

    project.replace("ops/my_scale/op_host/my_scale.cpp", "GetFloat(1)", "GetFloat(2)")
    assert "null pointer for an input or an attribute" in project.scons("check", "soc=host", fails=True).err


def test_the_example_of_an_existing_sconstruct_runs(project):
    (build,) = follow("existing-sconstruct.md", project)
    assert "because" in build.out
    assert project.command("./report").out == "64 rows\n"
    out = numpy.zeros(2, numpy.uint8)
    runtime.load(project / "dist/fill.json").launch("fill", 1, out)
    assert list(out) == [128, 128]


YAML = [
    pytest.param(text, id=f"{page.name}-{index}")
    for page in PAGES
    for index, (_, language, text) in enumerate(BLOCK.findall(page.read_text()))
    if language == "yaml"
    and re.search(r"^\w", text, re.MULTILINE)
    and not re.search(r"^(jobs|on|steps):|^\s*- uses:", text, re.MULTILINE)
]


@pytest.mark.parametrize("text", YAML)
def test_each_yaml_example_is_read(text, tmp_path):
    (tmp_path / "example.yaml").write_text(text)
    shape = reader.TOOLCHAIN if re.search(r"^extends:", text, re.MULTILINE) else keys.manifest_type(KINDS.values())
    assert shape.read(yaml_tree.read_yaml(str(tmp_path / "example.yaml")))


def test_a_guide_explains_every_key():
    guides = "\n".join(page.read_text() for page in CHECKOUT.glob("docs/*.md"))
    known = {
        *keys.manifest_type(KINDS.values()).schema["properties"],
        *(key for kind in KINDS.values() if kind.section for key in kind.keys()),  # noqa: SIM118
    }
    assert [key for key in sorted(known) if not re.search(rf"`{key}[`:]", guides)] == []


def test_the_reference_is_current():
    """If it is not, run docs/reference/generate.py."""
    folder = CHECKOUT / "docs/reference"
    generated = runpy.run_path(str(folder / "generate.py"))["pages"]()
    assert {name: (folder / name).read_text() for name in generated} == generated
    kind_sections = [kind.section for kind in KINDS.values() if kind.section]
    assert [section for section in kind_sections if f"## `{section}`" not in generated["keys.md"]] == []


def test_the_reference_has_our_environment_variables():
    macros = {"SCONS_ASCEND_CUBE_CORES", "SCONS_ASCEND_VECTOR_CORES"}
    in_the_code = set()
    for file in (CHECKOUT / "site_scons").rglob("*"):
        if file.suffix in (".py", ".h", ".cpp"):
            in_the_code.update(re.findall(r'"(SCONS_ASCEND_[A-Z_]+)"', file.read_text()))
    reference = "".join((CHECKOUT / "docs/reference" / name).read_text() for name in ("environment.md", "variables.md"))
    assert set(re.findall(r"SCONS_ASCEND_[A-Z_]+", reference)) == in_the_code - macros


def readme_parts(name):
    """What both languages must share: the examples without their comments, inline code, figures and links."""
    text = (CHECKOUT / name).read_text()
    examples = []
    for _, language, example in BLOCK.findall(text):
        examples.append((language, re.sub(r" *#.*", "", example)))
    prose = BLOCK.sub("", text)
    links = re.findall(r"\]\((?!README)([^)]+)\)", prose)
    figures = re.findall(r"\d+(?:[.,]\d+)+", prose)
    return examples, sorted(re.findall(r"`[^`]+`", prose)), sorted(links), sorted(figures)


def test_both_readmes_have_the_same_commands_and_examples():
    assert readme_parts("README.zh-CN.md") == readme_parts("README.md")


def test_the_readme_lists_every_page():
    readme = (CHECKOUT / "README.md").read_text()
    paths = [str(page.relative_to(CHECKOUT)) for page in CHECKOUT.glob("docs/**/*.md")]
    assert [path for path in paths if f"]({path})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        headings = []
        if anchor and target.exists():
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
        if not target.exists() or (anchor and anchor not in anchors):
            broken.append(f"{path}#{anchor}")
    assert broken == []
