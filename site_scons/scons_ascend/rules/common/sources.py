"""Finding a target's source files, and waiting for those that generators and other builders write."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.files import globs
from scons_ascend.model import Located, Pattern
from scons_ascend.rules.common.patterns import TOOLKIT, expand_patterns, parts_of, start_folders
from scons_ascend.rules.common.prescan import Prescan

HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".def", ".cuh", ".tpp")


class Needs(NamedTuple):
    """What must be made before a target's sources can be found."""

    generators: list[Located]
    #: The files that other SCons builders make.
    external_files: list[str]

    @property
    def external_folders(self) -> list[str]:
        return [os.path.dirname(path) or "." for path in self.external_files]


def needs_of(plan: Plan, needs: Iterable[Located], patterns: Iterable[Pattern]) -> Needs:
    """Return what the key 'needs' lists, and the generators that patterns name in a placeholder."""
    words = list(needs)
    for pattern in patterns:
        placeholder = parts_of(pattern).placeholder
        if placeholder and placeholder != TOOLKIT:
            words.append(Located(placeholder, pattern.at))
    found = Needs(generators=[], external_files=[])
    for word in words:
        if word.text in plan.context.external:
            found.external_files.append(word.text)
        else:
            found.generators.append(word)
    return found


def needed_folders(plan: Plan, needs: Iterable[Located], patterns: Iterable[Pattern] = ()) -> list[str]:
    """Wait for what a target needs, and return the folders that it is written to."""
    needed = needs_of(plan, needs, patterns)
    generators = []
    for word in needed.generators:
        generators += plan.project.resolve(word, "generator")
    for name in generators:
        _require_on_this_soc(plan, name)
    plan.use(generators)
    plan.wait_for(plan.layout.generator_listing(name) for name in generators)
    plan.wait_for_external(needed.external_files)
    folders = [plan.layout.gen(name) for name in generators]
    return list(dict.fromkeys([*folders, *needed.external_folders]))


def find_code(plan: Plan, patterns: Iterable[Pattern], generated: Sequence[str] = ()) -> dict[str, Pattern]:
    """Find sources that are to be compiled for the host or the AI Core."""
    found = find_sources(plan, patterns, generated)
    for source, pattern in found.items():
        if source.lower().endswith(".aicpu"):
            message = f"{plan.config.roots.shown(source)} is code for the AI CPU, which this tool does not compile"
            fix = "Take it out of the sources. A generator can build it, and 'link_flags' can name its object."
            raise AscendError(message, pattern.at, fix)
    return found


def find_sources(plan: Plan, patterns: Iterable[Pattern], generated: Sequence[str] = ()) -> dict[str, Pattern]:
    """Return each source with the pattern that found it. A pattern that finds no file is an error."""

    def if_unmatched(pattern: Pattern) -> list[str]:
        text = parts_of(pattern).text
        if not plan.is_provisional or globs.is_glob(text):
            raise globs.no_match(pattern)
        # A generator that has yet to run may write the file.
        *_, last_folder = start_folders(plan, pattern, generated)
        return [os.path.join(last_folder, text)]

    found = expand_patterns(plan, patterns, generated, if_unmatched)
    plan.wait_for_external(found)
    return found


def wait_for_headers(plan: Plan, prescans: Iterable[Prescan]) -> None:
    """Wait for the headers of other SCons builders that the sources might include."""
    if not plan.context.external:
        return
    included_names: set[str] = set()
    has_computed_include = False
    for prescan in prescans:
        included_names.update(prescan.names)
        if any(file.has_computed_include for file in prescan.files.values()):
            has_computed_include = True

    headers = []
    for path, made_from_targets in plan.context.external.items():
        is_named = os.path.basename(path) in included_names
        may_be_computed = has_computed_include and path.endswith(HEADER_SUFFIXES)
        # To wait for a header that is made from our own targets, on a guess, could cause a cycle.
        if is_named or (may_be_computed and not made_from_targets()):
            headers.append(path)
    plan.wait_for_external(headers)


def _require_on_this_soc(plan: Plan, generator: str) -> None:
    if plan.config.builds(plan.project.target(generator)):
        return
    soc = plan.config.soc.spelling
    message = f"'{plan.target.name}' needs '{generator}', which is skipped on {soc}"
    raise AscendError(message, plan.target.at, "Put 'needs' under a 'when' with the same conditions.")
