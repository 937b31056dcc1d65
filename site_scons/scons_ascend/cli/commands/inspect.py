"""scons-ascend inspect: show the kernel images that a file is or holds, or the operators of a package."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from scons_ascend.cli import options
from scons_ascend.errors import Position, diagnostic
from scons_ascend.formats import operator_package
from scons_ascend.query import image_report, package_report
from scons_ascend.query.package_problems import find_problems

_STATUS_INCONSISTENT = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "a device image; a library, program or archive that has some; or a folder vendors/NAME or vendors"
    parser.add_argument("file", metavar="PATH", help=about)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    if os.path.isdir(arguments.file):
        return _inspect_packages(Path(arguments.file), arguments.json)
    if arguments.json:
        options.print_json(image_report.as_json(arguments.file))
    else:
        print(image_report.as_text(arguments.file))
    return 0


def _inspect_packages(folder: Path, as_json: bool) -> int:
    packages = [operator_package.read(found) for found in operator_package.find(folder)]
    problems = []
    for package in packages:
        problems += find_problems(package)

    if as_json:
        options.print_json(package_report.as_json(packages, problems))
    else:
        # The flush puts the problems last where both streams go to one file.
        print(package_report.as_text(packages), flush=True)
        for problem in problems:
            print(diagnostic("error", problem.message, Position(str(problem.file))), file=sys.stderr)
    return _STATUS_INCONSISTENT if problems else 0
