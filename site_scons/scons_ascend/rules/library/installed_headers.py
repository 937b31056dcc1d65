"""Where 'install' puts a library's headers."""

from __future__ import annotations

import os
from collections import Counter

from scons_ascend.files import globs
from scons_ascend.model import Target
from scons_ascend.workspace.configuration import Configuration


def installed_headers(target: Target, config: Configuration) -> dict[str, str]:
    """Return the header for each path below the prefix.

    Headers go straight into include/. Where two have one name, all that their patterns find keep their folders,
    so that they still find each other.
    """
    groups = _headers_of_each_pattern(target, config)
    every_header = {header for group in groups for header in group}
    name_counts = Counter(map(os.path.basename, every_header))
    nested: set[str] = set()
    for group in groups:
        if any(name_counts[os.path.basename(header)] > 1 for header in group):
            nested.update(group)

    names = {header: os.path.basename(header) for header in every_header}
    if nested:
        top = os.path.commonpath([os.path.dirname(header) for header in nested])
        names.update({header: os.path.relpath(header, top) for header in nested})
    return {f"include/{name}": header for header, name in sorted(names.items())}


def _headers_of_each_pattern(target: Target, config: Configuration) -> list[list[str]]:
    groups = []
    for pattern in target.get("headers", ()):
        headers = globs.expand(pattern.folder, pattern.text, config.workspace.tracker)
        if not headers:
            raise globs.no_match(pattern)
        groups.append([os.path.abspath(header) for header in headers])
    return groups
