"""What the build has to know of a kind of target. Each folder under rules/ has a subclass in its kind.py."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from scons_ascend.files.tracker import FileTracker
from scons_ascend.manifest.project import REFERENCE_KEYS
from scons_ascend.model import NOTHING, SettingsLayer, Target, Toolchain
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.layout import OutputLayout

if TYPE_CHECKING:
    from scons_ascend.engine.plan import Plan
    from scons_ascend.manifest.schema import ValueType

#: Gives the names of the targets that may write a file, from its absolute path.
WriterLookup = Callable[[str], list[str]]
#: The keys that give a target its check. rules/check/keys.py defines them.
CHECK_KEYS = ("check", "check_timeout")


class OtherInputs(NamedTuple):
    """What a target may read besides the files that its patterns and its settings name."""

    files: Sequence[str] = ()
    #: Globs that start from the project's folder.
    globs: Sequence[str] = ()
    #: Arguments of its programs. A file that one of them names counts as an input.
    flags: Sequence[str] = ()
    #: The names of the targets that it is built from.
    targets: Sequence[str] = ()
    #: Files that it compiles, so that their headers count too.
    sources: Sequence[str] = ()
    #: Folders that its compiles may search for headers.
    include_dirs: Sequence[str] = ()


class MergedFiles(NamedTuple):
    """What several SoCs install together, and not each into a folder of its own."""

    #: For each path below the prefix, the file to put there.
    files: Mapping[str, str] = NOTHING
    socs: Sequence[str] = ()


class TargetKind:
    """Every build loads each kind, so ``keys`` and ``plan`` import what they need only when they are called."""

    #: The word for it in messages and in plan.json.
    name: str
    #: The top-level key under which a manifest lists such targets. It is empty if only a SConscript can declare one.
    section = ""
    #: The method of a SCons environment that declares one by name, such as AscendKernel.
    method = ""
    #: Whether its plan reads no declaration of a kind that also says so, and it uses no outside package.
    #: An edit to such a declaration then leaves the others of these kinds up to date, unplanned.
    plans_alone = False
    #: Whether the settings of the toolchain, the defaults and the profile apply to it.
    takes_settings = True
    #: Whether those of the toolchain are among them. They are chosen for kernels that we compile ourselves.
    takes_toolchain_settings = True
    #: Whether the user chooses the path of its output. Such a target goes by that path, and serves one SoC.
    has_chosen_output = False
    #: The keys that list other targets by name. A change to one of those affects this target.
    reference_keys: tuple[str, ...] = REFERENCE_KEYS
    #: The keys that only 'check' and 'install' read. They change no output of the build.
    keys_outside_the_build: tuple[str, ...] = ()

    def keys(self) -> Mapping[str, ValueType]:
        """Return the keys that a target takes, in a manifest and as keyword arguments."""
        raise NotImplementedError

    def with_members(self, target: Target, tracker: FileTracker, build_dir: str) -> list[Target]:
        """Return a declared target, and the targets that it is built from if its declaration brings them about."""
        return [target]

    def plan(self, plan: Plan) -> None:
        """Add the steps of ``plan.target``."""
        raise NotImplementedError

    def add_editor_steps(self, plan: Plan) -> None:
        """Add a compile for each of the user's files that the plan cannot show before a build. These never run."""

    def products(self, target: Target, layout: OutputLayout, toolchain: Toolchain) -> tuple[str, ...]:
        """Return the public files of a target. They must be known without planning it."""
        return ()

    def runnable(self, target: Target, layout: OutputLayout, toolchain: Toolchain) -> str:
        """Return the file or folder that the runtime loads to run a target. It is empty if there is none."""
        return ""

    def product_folder(self, target: Target, layout: OutputLayout) -> str:
        """Return a folder that the target fills, and that is of no use without its products. It may have none."""
        return ""

    def files_for_scripts(self, target: Target, config: Configuration) -> tuple[str, ...]:
        """Return the files whose nodes a SConscript gets when it declares a target."""
        return config.products(target)

    def packages(self, target: Target) -> Iterable[str]:
        """Name the outside packages that a target may use, whatever the conditions."""
        return ()

    def other_inputs(self, plan: Plan, layers: Sequence[SettingsLayer], sources: Sequence[str]) -> OtherInputs:
        """Tell 'affected' and the CI keys of the inputs that they cannot see in the declaration.

        They see every key that holds patterns, the ``reference_keys``, and the files that settings name.
        ``layers`` are all that may apply, and ``sources`` are the files that their patterns find.
        This method must work with no toolkit, and may name too much but never too little.
        """
        return OtherInputs()

    def is_embedded(self, target: Target, config: Configuration) -> bool:
        """Tell whether another target embeds this one, if that changes how this one is built."""
        return False

    def installed_files(self, target: Target, config: Configuration) -> list[tuple[str, str]]:
        """Return what 'install' copies: each path below the prefix, with the file to put there."""
        return [(os.path.relpath(path, config.layout.root), path) for path in config.products(target)]

    def merged_installed_files(self, target: Target, configs: Sequence[Configuration]) -> MergedFiles:
        """``configs`` are those of an install that build the target."""
        return MergedFiles()

    def writer_lookup(self, config: Configuration) -> WriterLookup:
        """Return a function that finds the targets of this kind which write a public file."""
        writers: dict[str, list[str]] = {}
        for target in config.workspace.project.targets_of_kind(self.name):
            if not config.builds(target):
                continue
            for path in config.products(target):
                absolute = os.path.join(config.workspace.root, path)
                writers.setdefault(absolute, []).append(target.name)
        return lambda path: writers.get(path, [])

    def orphaned_products(self, config: Configuration) -> list[str]:
        """Find the products of departed targets that can be told as ours even though their records are gone."""
        return []


#: The kinds of target by name.
Kinds = Mapping[str, TargetKind]
