"""The fenced blocks of the manual, for tests that run them from the page's own text."""

import os
import re
import sys
import textwrap
from dataclasses import dataclass

import pytest

from harness import CHECKOUT

# test_docs.py holds the translated README to the same blocks as the English one.
PAGES = {"README.md": CHECKOUT / "README.md"}
PAGES.update({str(page.relative_to(CHECKOUT / "docs")): page for page in sorted(CHECKOUT.glob("docs/**/*.md"))})

_FENCED = re.compile(
    r"(?:^`(?P<path>[^`\n]+)`:\n\n)?"
    r"^ *(?P<fence>```+|~~~+)(?P<language>[^\n]*)\n(?P<text>.*?)^ *(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    #: The file that the line above the block names, or None.
    path: str | None
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def blocks(page):
    text = PAGES[page].read_text()
    found = []
    for match in _FENCED.finditer(text):
        line = text.count("\n", 0, match.start("fence")) + 1
        found.append(Block(page, line, match["path"], match["language"], textwrap.dedent(match["text"])))
    return found


@dataclass(frozen=True)
class Example:
    """The one block of a page that holds a phrase."""

    page: str
    phrase: str

    @property
    def block(self):
        found = [block for block in blocks(self.page) if self.phrase in block.text]
        assert len(found) == 1, f"{len(found)} blocks of {self.page} hold {self.phrase!r}. Choose a phrase of one."
        return found[0]

    @property
    def text(self):
        return self.block.text

    @property
    def commands(self):
        """A transcript's lines that start with a prompt, or all of a script."""
        if not self.text.startswith("$ "):
            return self.text
        return "".join(re.findall(r"^\$ (.*\n)", self.text, re.MULTILINE))

    @property
    def output(self):
        return re.sub(r"^\$ .*\n", "", self.text, flags=re.MULTILINE)


def runs(page, **phrases):
    """Claim blocks of a page for a test. Each keyword names an argument of the test, which gets that Example."""
    examples = [Example(page, phrase) for phrase in phrases.values()]
    return pytest.mark.parametrize(list(phrases), [examples], ids=[page])


def replaced(text, old, new):
    """Put something of the test's own where an example names a thing of the reader's, such as a server."""
    assert old in text
    return text.replace(old, str(new))


def without_install(commands):
    """Leave out a first line that installs what the tests already have."""
    install, rest = commands.split("\n", 1)
    assert "pip install " in install
    return rest


def _shell_variables(project):
    """The programs of this Python come first. pip has no index, so it only confirms what is installed."""
    path = os.path.dirname(sys.executable) + os.pathsep + project.environment["PATH"]
    return {"PATH": path, "PIP_NO_INDEX": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


def shell(project, commands, **options):
    """Run a page's commands in bash, which stops at the first that fails."""
    return project.command("bash", "-e", "-c", commands, **_shell_variables(project), **options)


def assert_shows(example, printed):
    """The example's output is a run of whole printed lines. Durations may differ, and "..." is any lines."""
    assert example.output
    pattern = "^"
    for line in _without_durations(example.output).splitlines():
        if line.strip() == "...":
            pattern += r"(?:.*\n)*"
        else:
            pattern += re.escape(line) + r"\n"
    assert re.search(pattern, _without_durations(printed), re.MULTILINE), f"{example.block} differs from:\n{printed}"


def _without_durations(text):
    return re.sub(r"\d+\.\d s\b", "some s", text)
