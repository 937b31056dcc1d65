"""What may reach a target, from its declaration and the text of its sources. It needs no toolkit and runs nothing.

Where only a build could tell, this errs towards more.
"""

from __future__ import annotations

import fnmatch
import glob
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from scons_ascend.engine.plan import Plan, PlanContext
from scons_ascend.files import globs
from scons_ascend.manifest.project import name_for_output
from scons_ascend.manifest.versions import satisfies
from scons_ascend.model import NOTHING, Pattern, SettingsLayer, Target
from scons_ascend.query.possible_includes import Folder, Includes
from scons_ascend.rules.common import command_lines
from scons_ascend.toolchain import outside_packages
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.settings import Settings, TargetKeys, declared_layers, merge

_HEADER_SUFFIXES = ("h", "hh", "hpp", "hxx", "inc", "inl", "def", "cuh", "tpp")


class SConsFacts(NamedTuple):
    """What only SCons knows."""

    #: The SConstruct, the SConscripts and the project's Python modules that they import.
    scripts: list[str]
    #: For each file that another builder makes, the files that it is made from.
    others: Mapping[str, list[str]]
    #: For each of our files, those that a SConscript made it depend on.
    depends: Mapping[str, list[str]]


class PossibleInputs(NamedTuple):
    layers: list[SettingsLayer]
    #: The targets that it is built from.
    uses: list[str]
    #: Its lists of file patterns. A leading '!' takes matches away.
    globs: list[list[str]]
    #: Each file that it might read, and a file that includes it.
    files: dict[str, str]
    #: Patterns for files that would be read if they were there.
    absent: list[str]
    #: The files of 'check' and 'install', which no step of the build reads.
    extras: list[str]


class InputFinder:
    """The reach of each target of one SoC."""

    def __init__(self, config: Configuration, around: SConsFacts) -> None:
        self._config = config
        self._around = around
        self._workspace = workspace = config.workspace
        self._project = project = workspace.project
        self._context = PlanContext(config, workspace.tracker, dict.fromkeys(around.others, list))
        self.targets = {t.name: t for t in map(project.target, project.kinds) if config.builds(t)}
        #: The files that the build makes, whether they are there yet or not.
        self.made = {*around.others, *(self.near(path) for t in self.targets.values() for path in config.products(t))}
        self._includes = Includes(workspace.tracker, self.made.__contains__)
        self._known: dict[str, PossibleInputs] = {}

    def near(self, path: str) -> str:
        """Spell a path from the project's folder if it lies inside."""
        root = self._workspace.root
        return "." if path == root else path.removeprefix(f"{root}/")

    def of(self, name: str) -> PossibleInputs:
        if name not in self._known:
            # Targets that need each other find this. The build reports the cycle.
            self._known[name] = PossibleInputs([], [], [], {}, [], [])
            self._known[name] = self._work_out(self.targets[name])
        return self._known[name]

    def built(self, names: Iterable[str]) -> list[str]:
        """Return the targets that some names stand for on this SoC."""
        return [each for name in names for each in self._project.named(name) if each in self.targets]

    def _work_out(self, target: Target) -> PossibleInputs:
        possible = list(self._possible_layers(target))
        layers = [layer for layer, _ in possible]
        contents, settings = merge(TargetKeys, layers), merge(Settings, layers)
        packages = self._packages(contents)
        lists = {key: self._patterns(possible, key) for key in ("sources", "host_sources", "precompiled_header")}
        sources = [path for patterns in lists.values() for path in self._expand(patterns)]
        lists["inputs"] = self._patterns(possible, "inputs")

        needs = [word.text for word in contents.needs]
        texts = (text.removeprefix("!") for patterns in lists.values() for text in patterns)
        needs += [text[1:].partition("}")[0] for text in texts if text.startswith("{")]
        objects = target.get("objects", ())
        used = self.built([*needs, *(word.text for word in (*contents.kernels, *contents.libraries))])
        used += self.built(map(name_for_output, objects))

        flags = [*settings.flags, *settings.device_flags, *settings.host_flags]
        flags += [flag for package in packages for flag in package.values.get("flags", ())]
        plain = [*self._expand(lists["inputs"]), *objects, *(path for path in needs if path in self._around.others)]
        plain += self._named(target, flags, settings, packages)
        if scripts := [path for path in sources if path.endswith(".py")]:
            # Only pyasc can tell which modules a Python kernel imports.
            homes = {*map(os.path.dirname, scripts), *(self.near(f) for f in settings.include_dirs if f[0] != "{")}
            lists["imports"] = [os.path.normpath(os.path.join(glob.escape(home), "**/*.py")) for home in sorted(homes)]
            plain += self._expand(lists["imports"])
        search = self._search(possible, flags, packages, needs)
        forced = [(name, "") for flag in ("-include", "-imacros") for name in command_lines.values_after(flags, flag)]
        defines = [(name, value or "") for layer in layers for name, value in layer.values.get("defines", {}).items()]
        defines += [
            (word.partition("=")[0], word.partition("=")[2]) for word in command_lines.values_after(flags, "-D")
        ]
        generators = [name for name in used if self._project.kinds[name] == "generator"]

        def follow(makers: Iterable[str]) -> tuple[dict[str, str], list[str]]:
            names = [(name, path) for path in makers for name in self._includes.mentioned(path)]
            found = self._includes.follow(sources, [*forced, *names], search, defines)
            folders = {*(folder.path for folder in search), *map(os.path.dirname, found.files)} if found.unknown else ()
            anywhere = [
                os.path.join(glob.escape(f), f"**/*.{end}") for f in sorted(folders) for end in _HEADER_SUFFIXES
            ]
            files = {**dict.fromkeys((*self._expand(anywhere), *plain), ""), **found.files}
            return files, [*sorted(map(glob.escape, found.absent)), *anywhere]

        makers = [path for name in generators for path in self.of(name).files]
        files, absent = follow(makers)
        if behind := self._behind(files):
            files, absent = follow([*makers, *behind])
            files = {**self._includes.follow(self._behind(files), (), (), ()).files, **files}
        extras = [path for key in ("check", "headers") for path in self._expand(self._patterns(possible, key))]
        files = {self.near(path): self.near(asker) for path, asker in files.items()}
        patterns = [each for each in lists.values() if any(map(globs.is_glob, each))]
        return PossibleInputs([*layers, *packages], list(dict.fromkeys(used)), patterns, files, absent, extras)

    def _possible_layers(self, target: Target) -> Iterator[tuple[SettingsLayer, bool]]:
        """Yield the layers that may apply to some compile of a target, and whether they apply to all."""
        config = self._config
        version = config.toolkit.version if config.toolkit else ""
        cores: list[SettingsLayer] = []
        for layer in declared_layers(target, config):
            for part in (layer, *layer.values.get("when", ())):
                values = part.values if part is not layer else NOTHING
                if "socs" in values and not self._workspace.catalog().matches(config.soc, values["socs"]):
                    continue
                if "profiles" in values and config.profile not in (word.text for word in values["profiles"]):
                    continue
                if "cann" in values and (
                    not config.toolchain.needs_toolkit or (version and not satisfies(version, values["cann"]))
                ):
                    continue
                yield part, "files" not in values and ("cann" not in values or bool(version))
                cores += [part.values[core] for core in ("cube", "vec") if core in part.values]
        yield from ((layer, False) for layer in cores)

    def _packages(self, contents: TargetKeys) -> list[SettingsLayer]:
        known = self._workspace.package_definitions() if contents.uses else {}
        return [known[word.text] for word in outside_packages.with_needs(contents.uses, known)]

    def _patterns(self, possible: Iterable[tuple[SettingsLayer, bool]], key: str) -> list[str]:
        found = []
        for layer, certain in possible:
            value: Any = layer.values.get(key, ())
            for pattern in [value] if isinstance(value, Pattern) else value:
                text = pattern.text.removeprefix("!")
                folder = glob.escape(pattern.folder)
                if self._workspace.tracker.is_file(os.path.normpath(os.path.join(pattern.folder, text))):
                    text = glob.escape(text)
                whole = text if text.startswith("{") else self.near(os.path.normpath(os.path.join(folder, text)))
                if not pattern.text.startswith("!"):
                    found.append(whole)
                elif certain:
                    found.append(f"!{whole}")
        return found

    def _expand(self, patterns: Iterable[str]) -> list[str]:
        """A plain name counts even if there is no such file: it may have been deleted."""
        found: dict[str, None] = {}
        for pattern in patterns:
            text = pattern.removeprefix("!")
            paths = [text]
            if globs.is_glob(text):
                paths = globs.expand("", text, self._workspace.tracker, self._workspace.variables.build_dir)
                paths += [path for path in self._around.others if matches(path, text)]
            if pattern.startswith("!"):
                found = {path: None for path in found if path not in paths}
            elif not text.startswith("{"):
                found.update(dict.fromkeys(paths))
        return list(found)

    def _named(self, target: Target, flags: list[str], settings: Settings, packages: list[SettingsLayer]) -> list[str]:
        """Return the files that flags, a generator's command and Depends name."""
        flags = [*flags, *settings.link_flags]
        for values in (package.values for package in packages):
            flags += [*(f"-L{folder}" for folder in values.get("library_dirs", ())), *values.get("link_flags", ())]
            flags += [f"-l{name}" for name in values.get("libraries", ())]
        plan = Plan(target, self._context)
        found = [*command_lines.named_files(plan, flags), *plan.external]
        program, *arguments = target.get("command") or [""]
        for word in (*[program] * ("/" in program), *(word for word in arguments if "." in word)):
            found += globs.expand(target.folder, word, plan.tracker, self._workspace.variables.build_dir)
        return found + [path for own in self._config.products(target) for path in self._around.depends.get(own, ())]

    def _search(
        self,
        possible: list[tuple[SettingsLayer, bool]],
        flags: list[str],
        packages: list[SettingsLayer],
        needs: list[str],
    ) -> list[Folder]:
        """Return the project's part of the include path. The more specific layer's folders come first."""
        found = [Folder(folder, False) for folder in command_lines.values_after(flags, "-iquote")]
        found += [Folder(os.path.dirname(path), False) for path in needs if path in self._around.others]
        for layer, certain in reversed(possible):
            found += [Folder(folder, certain) for folder in layer.values.get("include_dirs", ())]
        later = [
            folder for flag in ("-I", "-isystem", "-idirafter") for folder in command_lines.values_after(flags, flag)
        ]
        later += [folder for package in packages for folder in package.values.get("include_dirs", ())]
        for name in () if self._workspace.variables.paper else ("CPATH", "CPLUS_INCLUDE_PATH"):
            later += filter(None, self._config.compiler_variables.get(name, "").split(":"))
        found += [Folder(folder, False) for folder in later]
        return [folder._replace(path=self.near(folder.path)) for folder in found if not folder.path.startswith("{")]

    def _behind(self, paths: Iterable[str]) -> list[str]:
        """Return what other builders make some files from."""
        queue = [path for path in paths if path in self._around.others]
        found: dict[str, None] = {}
        for path in queue:
            new = [source for source in self._around.others.get(path, ()) if source not in found]
            found.update(dict.fromkeys(new))
            queue += new
        return list(found)


def matches(path: str, pattern: str) -> bool:
    """Tell whether ``globs.expand`` would find a file if it were there."""
    return _matches(path.split("/"), pattern.split("/"))


def _matches(names: list[str], parts: list[str]) -> bool:
    if not names or not parts:
        return not names and not parts
    visible = not names[0].startswith(".") or parts[0].startswith(".")
    if parts[0] == "**":
        return _matches(names, parts[1:] or ["*"]) or (visible and _matches(names[1:], parts))
    return visible and fnmatch.fnmatchcase(names[0], parts[0]) and _matches(names[1:], parts[1:])
