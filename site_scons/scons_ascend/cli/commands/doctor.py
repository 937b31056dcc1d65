"""scons-ascend doctor"""

from __future__ import annotations

import argparse
from collections import Counter

from scons_ascend.cli import current_project, options
from scons_ascend.doctor.examination import examine
from scons_ascend.doctor.findings import ERROR, WARNING, Finding


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_words(parser)
    parser.add_argument("--launch", action="store_true", help="also run a kernel of each type, and check its results")


def run(arguments: argparse.Namespace) -> int:
    words = options.only_variables(arguments.words)
    root = current_project.root_or_current_folder()
    # Probes take a while, so people get each finding as soon as it is made.
    on_finding = None if arguments.json else _FindingPrinter().show
    findings = examine(root, current_project.USUAL_MANIFEST, words, on_finding, arguments.launch)

    counts = Counter(finding.status for finding in findings)
    can_build = counts[ERROR] == 0
    if arguments.json:
        options.print_json({"ok": can_build, "findings": [each._asdict() for each in findings]})
    else:
        verdict = "Nothing here stops a build"
        if not can_build:
            verdict = "A build as configured cannot work"
        print(f"\n{verdict} (errors: {counts[ERROR]}, warnings: {counts[WARNING]}).")
    return 0 if can_build else 1


class _FindingPrinter:
    def __init__(self) -> None:
        self._previous_soc = ""

    def show(self, finding: Finding) -> None:
        if finding.soc and finding.soc != self._previous_soc:
            print(f"\nProbe kernels for {finding.soc}:")
        self._previous_soc = finding.soc

        first_line, *later_lines = finding.text.splitlines() or [""]
        if finding.fix:
            later_lines += f"Fix: {finding.fix}".splitlines()
        _print_row(finding.status, finding.name, first_line)
        for line in later_lines:
            _print_row(status="", name="", text=line)


def _print_row(status: str, name: str, text: str) -> None:
    print(f"{status:<8} {name:<24} {text}", flush=True)
