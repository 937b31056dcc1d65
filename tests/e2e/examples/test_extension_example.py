"""The step that docs/architecture.md adds runs in a build."""

import textwrap

import pytest

from harness import CHECKOUT, HOST
from manual import runs

pytestmark = pytest.mark.slow

IMPORTS = "from scons_ascend.engine.job import Job\n"


@runs("architecture.md", example="class Shout")
def test_the_new_step_runs_and_follows_its_input(project, example):
    """The page's action and its call take the place of those in the toy kind of target."""
    action, call = example.text.split("\n\n\n")
    toy = (CHECKOUT / "tests/data/toy_kind/kind.py").read_text()
    imports = toy[: toy.index("@dataclass")] + IMPORTS
    kind = toy[toy.index("class Banner") : toy.index("        plan.add(")]
    planning = textwrap.indent("(output,) = plan.config.products(target)\n" + call, " " * 8)
    rules = project.use_copy_of_package() / "rules"
    project.write(rules / "banner/kind.py", f"{imports}{action}\n{kind}{planning}KINDS = [Banner()]\n")
    project.replace(rules / "registry.py", '    "library",\n', '    "library",\n    "banner",\n')

    project.manifest("socs: host\nbanners: {greeting: {texts: words.txt}}")
    for words, shouted in [("hello", "HELLO!"), ("bye", "BYE!")]:
        project.write("words.txt", words)
        assert project.scons().steps == ["shout hello"]
        assert (project / HOST / "banners/greeting.txt").read_text() == shouted
