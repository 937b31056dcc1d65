"""Each fenced block of the manual is run by a test, or is listed here with the reason why it is not."""

import importlib
from pathlib import Path

from harness import CHECKOUT
from manual import PAGES, Example, blocks

NOT_RUN = {
    Example("README.md", "python3 -m venv"): "It installs from an index and starts this suite. CI runs its last line.",
    Example("architecture.md", "compile (cube)"): "It is a diagram.",
    Example("architecture.md", ".ci/run"): "It starts this suite.",
    Example("cache.md", "SCONS_ASCEND_TEST_EDITS"): "It starts long runs of tests in this suite.",
    Example("editors.md", "vim.lsp.enable"): "It needs Neovim 0.11 and nvim-lspconfig.",
    Example("kernels.md", "[ffts address,]"): "It is a notation for the order of parameters.",
    Example("moving-from-cmake.md", "ascendc_library("): "It needs the vendor's CMake modules.",
    Example("moving-from-cmake.md", "LANGUAGES ASC"): "It needs the vendor's CMake modules.",
}

#: Blocks that a test outside this folder reads from the page.
RUN_ELSEWHERE = {
    Example(
        "first-operator.md", ">>> import"
    ): "e2e/test_docs.py::test_the_operator_tutorial_ends_with_a_wheel_that_runs",
    Example("host.md", "(gdb) run"): "ide/test_editor_vscode.py::test_gdb_steps_through_the_sample_as_the_manual_says",
    Example(
        "inspecting-packages.md", "$ scons-ascend inspect"
    ): "cli/test_inspect_packages.py::test_the_text_is_that_of_the_manual",
    Example(
        "moving-from-cmake.md", "probe.h"
    ): "e2e/test_porting.py::test_the_probe_recipe_follows_the_toolkits_headers",
    Example(
        "moving-from-cmake.md", "rev-parse"
    ): "e2e/test_porting.py::test_the_stamp_recipe_compiles_one_file_after_a_commit",
    Example("moving-from-cmake.md", "{each:"): "e2e/test_porting.py::test_the_each_recipe_compiles_each_source_once",
}

#: The pages that `follow` in test_docs.py goes through from top to bottom.
TUTORIALS = ("first-kernel.md", "first-operator.md", "existing-sconstruct.md")


def followed_in_tutorials():
    followed = set()
    for page in TUTORIALS:
        for block in blocks(page):
            is_transcript = block.language == "console" and block.text.startswith("$ scons ")
            if block.path or block.language == "sh" or is_transcript:
                followed.add(block)
    return followed


def claimed_in_this_folder():
    """The blocks that `runs` gives to the tests."""
    marks = []
    for file in Path(__file__).parent.glob("test_*.py"):
        for name, test in vars(importlib.import_module(file.stem)).items():
            if name.startswith("test_"):
                marks += getattr(test, "pytestmark", [])
    claimed = set()
    for mark in marks:
        if mark.name == "parametrize":
            for arguments in mark.args[1]:
                claimed.update(argument.block for argument in arguments if isinstance(argument, Example))
    return claimed


def test_each_block_runs_or_has_a_reason_not_to():
    running = claimed_in_this_folder() | followed_in_tutorials() | {example.block for example in RUN_ELSEWHERE}
    excused = {example.block for example in NOT_RUN}
    unclaimed = [str(block) for page in PAGES for block in blocks(page) if block not in running | excused]
    assert unclaimed == [], "Run each in a test of this folder, with @runs. If one cannot run, add it to NOT_RUN."
    assert [str(block) for block in running & excused] == [], "These blocks run. Remove them from NOT_RUN."


def test_the_tests_outside_this_folder_exist():
    for example, test in RUN_ELSEWHERE.items():
        path, name = test.split("::")
        source = (CHECKOUT / "tests" / path).read_text()
        assert f"def {name}(" in source
        assert example.page in source
