"""Measure scons-ascend beside other build tools, and print the tables of docs/performance.md.

Needs gcc, ninja, cmake, ccache and GNU time. Tools take turns in each round, and a figure is the median of the rounds.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from full_builds import clean, overhead, uneven, warm
from incremental import incremental
from launches import launches
from measuring import BASELINE, CMAKE, NINJA, PLAIN_SCONS, SCONS_ASCEND, WorkFolder
from operators import KEY_COUNTS, operators
from questions import questions
from watch import watch

CASES = ("incremental", "questions", "watch", "clean", "overhead", "uneven", "warm", "operators", "launches")
#: The tools of the incremental case, by the word that --tools takes.
TOOLS = {
    "scons-ascend": SCONS_ASCEND,
    "baseline": BASELINE,
    "ninja": NINJA,
    "cmake": CMAKE,
    "plain-scons": PLAIN_SCONS,
}
DEFAULT_SIZES = [100, 1_000, 10_000]
#: One run of these tools takes minutes on a larger project. They get one only if --tools names them.
LARGEST_SIZE = {CMAKE: 1_000, PLAIN_SCONS: 100}


def size_list(text: str) -> list[int]:
    sizes = [int(word) for word in text.split(",")]
    if min(sizes) < 2:
        raise argparse.ArgumentTypeError("a project needs at least 2 kernels")
    return sizes


def key_count_list(text: str) -> list[int]:
    counts = [int(word) for word in text.split(",")]
    if min(counts) < 1:
        raise argparse.ArgumentTypeError("an operator needs at least 1 tiling key")
    return counts


def tool_list(text: str) -> list[str]:
    tools = []
    for word in text.split(","):
        if word not in TOOLS:
            raise argparse.ArgumentTypeError(f"no tool is called '{word}'; choose from {', '.join(TOOLS)}")
        tools.append(TOOLS[word])
    return tools


def checkout_folder(text: str) -> Path:
    folder = Path(text).resolve()
    if not (folder / "site_scons/scons_ascend").is_dir():
        raise argparse.ArgumentTypeError(f"{text} has no site_scons/scons_ascend; name a checkout of scons-ascend")
    return folder


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=f"any of {', '.join(CASES)} (default: all)")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave it")
    group = parser.add_argument_group("options of the incremental case")
    group.add_argument("--sizes", type=size_list, help="numbers of kernels (default: 100,1000,10000)")
    group.add_argument("--tools", type=tool_list, help=f"any of {','.join(TOOLS)} (default: all)")
    group.add_argument("--baseline", type=checkout_folder, metavar="DIR", help="time this checkout of scons-ascend too")
    group = parser.add_argument_group("options of the operators case")
    group.add_argument(
        "--toolkit", type=lambda text: Path(text).resolve(), metavar="DIR", help="use this toolkit, and its CMake too"
    )
    group.add_argument(
        "--keys",
        type=key_count_list,
        metavar="N,N",
        help="each operator's number of tiling keys (default: 40 operators)",
    )
    arguments = parser.parse_args()

    for case in arguments.cases:
        if case not in CASES:
            parser.error(f"no case is called '{case}'; choose from {', '.join(CASES)}")
    if "incremental" not in arguments.cases and (arguments.sizes or arguments.tools or arguments.baseline):
        parser.error("--sizes, --tools and --baseline need the case 'incremental'")
    if (arguments.toolkit or arguments.keys) and "operators" not in arguments.cases:
        parser.error("--toolkit and --keys need the case 'operators'")
    if arguments.tools:
        if BASELINE in arguments.tools and not arguments.baseline:
            parser.error("the tool 'baseline' needs --baseline DIR")
        if arguments.baseline and BASELINE not in arguments.tools:
            parser.error("--baseline needs 'baseline' among --tools")
    return arguments


def default_tools(size: int, has_baseline: bool) -> list[str]:
    tools = []
    for tool in TOOLS.values():
        if tool == BASELINE and not has_baseline:
            continue
        if tool in LARGEST_SIZE and size > LARGEST_SIZE[tool]:
            continue
        tools.append(tool)
    return tools


def main() -> None:
    arguments = parse_arguments()
    tools_by_size = {}
    for size in arguments.sizes or DEFAULT_SIZES:
        tools_by_size[size] = arguments.tools or default_tools(size, has_baseline=bool(arguments.baseline))
    cases: dict[str, Callable[[WorkFolder, int], None]] = {
        "incremental": partial(incremental, tools_by_size=tools_by_size),
        "questions": questions,
        "watch": watch,
        "clean": clean,
        "overhead": overhead,
        "uneven": uneven,
        "warm": warm,
        "operators": lambda work, rounds: operators(work, arguments.toolkit, arguments.keys or KEY_COUNTS),
        "launches": lambda work, rounds: launches(work.path, rounds),
    }
    with tempfile.TemporaryDirectory(prefix="bench-") as temporary:
        folder = arguments.keep or Path(temporary)
        work = WorkFolder(folder.resolve(), arguments.baseline)
        for name in arguments.cases:
            cases[name](work, arguments.rounds)


if __name__ == "__main__":
    main()
