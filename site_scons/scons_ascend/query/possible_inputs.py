"""The files that a target may read, told from its declaration and the text of its sources.

This needs no toolkit and runs nothing. Where only a build could tell, it names too much and never
too little. Conditions, patterns and the include path are decided by the code that the build uses.
"""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from scons_ascend.engine.plan import Plan, PlanContext
from scons_ascend.files import globs
from scons_ascend.files.tracker import Uses
from scons_ascend.formats.cxx.includes import Include
from scons_ascend.model import Pattern, SettingsLayer, Target
from scons_ascend.query.possible_flags import PossibleFlags
from scons_ascend.query.possible_includes import Includes, Request
from scons_ascend.query.possible_patterns import as_glob, patterns_by_key, possible_files
from scons_ascend.query.project_paths import project_path, project_paths
from scons_ascend.query.scons_facts import SConsFacts
from scons_ascend.rules.common.header_search import Folder
from scons_ascend.rules.common.patterns import matching_files
from scons_ascend.rules.common.sources import HEADER_SUFFIXES, needs_of
from scons_ascend.rules.registry import KINDS
from scons_ascend.toolchain import outside_packages
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.settings import TargetKeys, merge, possible_layers


class PossibleInputs(NamedTuple):
    #: The layers that may apply, and the definitions of the outside packages that it uses.
    layers: Sequence[SettingsLayer] = ()
    #: The targets that it is built from.
    used_targets: Sequence[str] = ()
    #: Its lists of patterns that have a glob in them. A leading '!' takes matches away.
    globs: Sequence[list[str]] = ()
    #: Each file that it might read. The value is a file that includes it, or an empty text.
    files: Mapping[str, str] = {}
    #: Globs for the files that would be read if they were there.
    absent: Sequence[str] = ()
    #: The files of 'check' and 'install', which no step of the build reads.
    files_outside_the_build: Sequence[str] = ()


class _ReadFiles(NamedTuple):
    """The two fields of ``PossibleInputs`` that depend on #include lines."""

    files: dict[str, str]
    absent: list[str]


class InputFinder:
    """Finds the possible inputs of the targets of one SoC, once for each."""

    def __init__(self, config: Configuration, facts: SConsFacts) -> None:
        self.config = config
        self.facts = facts
        workspace = config.workspace
        self.declared = workspace.project.targets()
        #: The targets that are built for this SoC, by name.
        self.targets = {target.name: target for target in self.declared if config.builds(target)}
        #: The files that the build makes, whether they are there yet or not.
        self.made_files = set(facts.external)
        for target in self.targets.values():
            self.made_files.update(project_paths(config, config.products(target)))
        self.includes = Includes(workspace.tracker, is_made=lambda path: path in self.made_files)
        # No target is planned here, so an external file need not bring our targets in.
        external = dict.fromkeys(facts.external, _no_targets)
        self._context = PlanContext(config, workspace.tracker, external)
        self._known: dict[str, PossibleInputs] = {}
        #: What was looked at to find the inputs of each target.
        self._uses: dict[str, Uses] = {}

    def of(self, name: str) -> PossibleInputs:
        tracker = self._context.tracker
        if name not in self._known:
            # Targets that need each other get this empty answer. The build reports the cycle.
            self._known[name] = PossibleInputs()
            plan = Plan(self.targets[name], self._context)
            with tracker.watch() as uses:
                self._uses[name] = uses
                self._known[name] = _TargetInputs(self, plan).find()
        tracker.use_again(self._uses[name])
        return self._known[name]

    def targets_named(self, names: Iterable[str]) -> list[str]:
        """Return the targets that some names stand for on this SoC."""
        found = []
        for name in names:
            found += [each for each in self.config.workspace.project.named(name) if each in self.targets]
        return found

    def added_dependencies(self, target: Target) -> list[str]:
        """Return the files that a SConscript made a target depend on."""
        found = []
        for product in self.config.products(target):
            found += self.facts.depends.get(product, [])
        return found

    def sources_of_external(self, paths: Iterable[str]) -> list[str]:
        """Return what other builders make some files from, directly or through more such files."""
        found: dict[str, None] = {}
        pending = list(paths)
        # The list grows while this loop goes through it.
        for path in pending:
            for source in self.facts.external.get(path, ()):
                if source not in found:
                    found[source] = None
                    pending.append(source)
        return list(found)


def _no_targets() -> list[str]:
    return []


class _TargetInputs:
    """The search for the inputs of one target."""

    def __init__(self, finder: InputFinder, plan: Plan) -> None:
        self._finder = finder
        self._plan = plan
        self._kind = KINDS[plan.target.kind]
        possible = possible_layers(plan.target, plan.config)
        self._layers = [each.layer for each in possible]
        keys = merge(TargetKeys, self._layers)
        self._packages = _package_definitions(plan.config, keys)
        self._flags = PossibleFlags(plan, possible, self._packages)

        #: The lists of patterns that the build reads, and those that only 'check' and 'install' read.
        self._build_lists: list[list[Pattern]] = []
        self._outside_lists: list[list[Pattern]] = []
        for key, patterns in patterns_by_key(possible, self._kind.keys()).items():
            if key in self._kind.keys_outside_the_build:
                self._outside_lists.append(patterns)
            else:
                self._build_lists.append(patterns)
        self._needs = needs_of(plan, keys.needs, chain.from_iterable(self._build_lists))
        self._generators = finder.targets_named(word.text for word in self._needs.generators)
        #: The include folders that only the target's kind knows of.
        self._other_folders: list[Folder] = []

    def find(self) -> PossibleInputs:
        config = self._plan.config
        listed_files = self._files_of(self._build_lists)
        other = self._kind.other_inputs(self._plan, self._layers, listed_files)
        self._other_folders = [Folder(path, certain=False) for path in other.include_dirs]
        named_files = [*other.files, *self._needs.external_files]
        named_files += self._flags.named_files(other.flags)
        named_files += self._finder.added_dependencies(self._plan.target)
        named_files += self._matching(other.globs)

        if self._kind.takes_settings:
            # A target with compiler settings may compile any file that it lists.
            read = self._read_files(sources=[*listed_files, *other.sources], data_files=named_files)
        else:
            read = self._read_files(sources=[], data_files=[*listed_files, *named_files])
        files = {}
        for path, includer in read.files.items():
            files[project_path(config, path)] = project_path(config, includer)

        return PossibleInputs(
            layers=[*self._layers, *self._packages],
            used_targets=self._used_targets(other.targets),
            globs=self._glob_lists(other.globs),
            files=files,
            absent=read.absent,
            files_outside_the_build=self._files_of(self._outside_lists),
        )

    def _files_of(self, pattern_lists: Iterable[list[Pattern]]) -> list[str]:
        files = []
        for patterns in pattern_lists:
            files += possible_files(self._plan, patterns, self._needs.external_folders)
        return files

    def _matching(self, glob_texts: Iterable[str]) -> list[str]:
        files = []
        for text in glob_texts:
            files += matching_files(self._plan, "", text)
        return files

    def _used_targets(self, other_targets: Iterable[str]) -> list[str]:
        names = list(self._generators)
        for key in self._kind.reference_keys:
            for layer in self._layers:
                names += [word.text for word in layer.values.get(key, ())]
        names += other_targets
        return list(dict.fromkeys(self._finder.targets_named(names)))

    def _glob_lists(self, other_globs: Iterable[str]) -> list[list[str]]:
        lists = []
        for patterns in self._build_lists:
            lists.append([as_glob(self._plan, pattern) for pattern in patterns])
        lists.append(project_paths(self._plan.config, other_globs))
        return [texts for texts in lists if any(map(globs.is_glob, texts))]

    def _read_files(self, sources: list[str], data_files: list[str]) -> _ReadFiles:
        """Add the headers of the sources, and those that generated code may include."""
        templates: list[str] = []
        for name in self._generators:
            templates += self._finder.of(name).files
        read = self._with_headers(sources, data_files, templates)
        external_sources = self._finder.sources_of_external(read.files)
        if not external_sources:
            return read

        # Another builder may also copy #include lines from its sources into the file that it makes.
        read = self._with_headers(sources, data_files, [*templates, *external_sources])
        external_sources = self._finder.sources_of_external(read.files)
        of_external = self._finder.includes.follow(external_sources, requests=(), search=(), defines=())
        return _ReadFiles(files={**of_external.files, **read.files}, absent=read.absent)

    def _with_headers(self, sources: list[str], data_files: list[str], templates: list[str]) -> _ReadFiles:
        """``templates`` are the files that generated code is made from."""
        includes = self._finder.includes
        requests = [Request(asker="", include=Include(name)) for name in self._flags.forced_includes()]
        for path in templates:
            requests += includes.mentioned_in(path)
        search = [*self._other_folders, *self._flags.include_path(self._needs.external_folders)]
        included = includes.follow(sources, requests, search, self._flags.defines())

        header_globs = []
        if included.has_unknown_name:
            header_globs = _globs_for_any_header(search, included.files)
        files = dict.fromkeys([*self._matching(header_globs), *data_files], "")
        files.update(included.files)
        absent = sorted(glob.escape(path) for path in included.absent)
        return _ReadFiles(files=files, absent=[*absent, *header_globs])


def _package_definitions(config: Configuration, keys: TargetKeys) -> list[SettingsLayer]:
    if not keys.uses:
        return []
    known = config.workspace.package_definitions()
    return [known[word.text] for word in outside_packages.with_needs(keys.uses, known)]


def _globs_for_any_header(search: Iterable[Folder], including_files: Iterable[str]) -> list[str]:
    """Return globs for every header below the include folders and the folders of some files."""
    folders = {folder.path for folder in search}
    folders.update(os.path.dirname(path) for path in including_files)
    found = []
    for folder in sorted(folders):
        found += [os.path.join(glob.escape(folder), f"**/*{suffix}") for suffix in HEADER_SUFFIXES]
    return found
