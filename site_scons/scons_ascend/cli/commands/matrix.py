"""scons-ascend matrix"""

from __future__ import annotations

import argparse

from scons_ascend.cli import ci_matrix, current_project, options

_COLUMNS = ["arch", "os", "soc", "runner", "image", "cache_key"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_words(parser)
    about_since = "leave out the jobs that no change since this revision reaches"
    parser.add_argument("--since", metavar="REV", help=about_since)


def run(arguments: argparse.Namespace) -> int:
    words = options.only_variables(arguments.words)
    root = current_project.require_root()
    if arguments.since is None:
        keyed_jobs = ci_matrix.keyed_jobs(root, words)
    else:
        changed = ci_matrix.jobs_changed_since(arguments.since, root, words)
        options.print_notes(changed.notes)
        keyed_jobs = changed.jobs
    jobs = [keyed.job for keyed in keyed_jobs]

    if arguments.json:
        # GitHub would take any other key for an axis.
        options.print_json({"include": jobs})
        return 0
    rows = [_COLUMNS]
    for job in jobs:
        rows.append([str(job[column]) for column in _COLUMNS])
    options.print_table(rows)
    return 0
