"""Each message that docs/troubleshooting.md quotes is one that the product has.

The page writes … for the parts of a message that vary. The product's texts are brought into the same form, so the
fixed parts of a quote must all be in one text, in the same order.
"""

import ast
import re

import pytest

from harness import CHECKOUT

PACKAGE = CHECKOUT / "site_scons/scons_ascend"
PAGE = (CHECKOUT / "docs/troubleshooting.md").read_text(encoding="utf-8")
MESSAGE_SECTIONS, _, _ = PAGE.partition("\n## Problems with no message\n")
HEADINGS = re.findall(r"^### (.*)", MESSAGE_SECTIONS, re.MULTILINE)

GAP = "…"
NEIGHBOURING_GAPS = re.compile(f"{GAP}(?: ?{GAP})+")
PRINTF_FIELD = re.compile(r"%[lz]*[dsux]")


def text_of_f_string(node):
    text = ""
    for part in node.values:
        text += part.value if isinstance(part, ast.Constant) else GAP
    return text


def python_texts(path):
    """Return the strings of a file, apart from its docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = []
    for node in nodes:
        if node in docstrings:
            continue
        if isinstance(node, ast.JoinedStr):
            texts.append(text_of_f_string(node))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            texts.append(node.value)
    return texts


def plain_texts(path, comment_start):
    """Return the lines of a file, apart from those that are comments."""
    texts = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if not line.lstrip().startswith(comment_start):
            texts.append(PRINTF_FIELD.sub(GAP, line))
    return texts


@pytest.fixture(scope="module")
def product_texts():
    texts = []
    for path in PACKAGE.rglob("*.py"):
        texts += python_texts(path)
    for path in [*PACKAGE.glob("native/**/*.h"), *PACKAGE.glob("native/**/*.cpp")]:
        texts += plain_texts(path, "//")
    for path in CHECKOUT.glob("toolchains/*.yaml"):
        texts += plain_texts(path, "#")
    return [NEIGHBOURING_GAPS.sub(GAP, text) for text in texts]


def test_each_heading_is_one_quoted_message():
    assert HEADINGS
    assert [heading for heading in HEADINGS if not re.fullmatch(r"`[^`]+`", heading)] == []


def test_each_quoted_message_is_in_the_product(product_texts):
    stale = []
    for heading in HEADINGS:
        message = heading.strip("`")
        if not any(message in text for text in product_texts):
            stale.append(message)
    assert stale == [], "Quote these in docs/troubleshooting.md as the product now words them."
