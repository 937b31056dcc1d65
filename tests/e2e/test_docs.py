"""The manual's examples work, and its tables are complete."""

import re
import shlex

import numpy
import pytest

from harness import CHECKOUT
from scons_ascend import runtime
from scons_ascend.manifest import keys, yaml_tree
from scons_ascend.manifest.variables import HELP
from scons_ascend.rules.registry import KINDS
from scons_ascend.toolchain import reader

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:^`([^`\n]+)`:\n\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
MANUAL = "\n".join(page.read_text() for page in PAGES)


def follow(page, project):
    """Write the files and run the commands of a page. Return the runs of scons."""
    (project / "SConstruct").unlink()
    builds = []
    for path, language, text in BLOCK.findall((CHECKOUT / "docs" / page).read_text()):
        if path:
            project.write(path, text)
        elif language == "sh":
            for program, *words in map(shlex.split, text.splitlines()):
                if program == "scons":
                    builds.append(project.scons(*words))
                else:
                    assert program == "scons-ascend"
                    project.cli(*words)
    return builds


@pytest.mark.slow
def test_the_tutorial_runs(project):
    checked = []
    for build in follow("first-kernel.md", project):
        checked += build.ran("check")
    assert checked == ["add", "matmul", "matmul_relu", "scale", "scale"]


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


def test_every_key_and_variable_is_documented():
    known = {
        *keys.manifest_type(KINDS.values()).schema["properties"],
        *(key for kind in KINDS.values() if kind.section for key in kind.keys()),  # noqa: SIM118
    }
    assert [key for key in sorted(known) if not re.search(rf"`{key}[`:]", MANUAL)] == []
    reference = (CHECKOUT / "docs/manifest.md").read_text()
    assert [name for name in HELP if f"`{name}=" not in reference] == []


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
