"""One SoC and profile: its folders, its toolkit, and the environment of its steps."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property

from scons_ascend import NATIVE
from scons_ascend.errors import AscendError, Position, diagnostic, suggest
from scons_ascend.files.portable_paths import PortablePaths
from scons_ascend.manifest.project import mentions
from scons_ascend.manifest.variables import TOKEN_VARIABLE
from scons_ascend.model import Located, SettingsLayer, Soc, Target, Toolchain
from scons_ascend.toolchain.toolkit import Toolkit, header_roots
from scons_ascend.workspace.conditions import Verdict, decide, options_agree, options_in
from scons_ascend.workspace.programs import Programs, compiler_variables_in
from scons_ascend.workspace.workspace import Workspace

#: Variables that no step gets. The first two would send dependency output elsewhere.
_WITHHELD = ("DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES", TOKEN_VARIABLE)
#: The run modes that need a toolkit, and why.
_TOOLKIT_RUN_MODES = {
    "sim": "The simulator is part of the toolkit.",
    "emu": "It builds with the toolkit's headers.",
}


def configurations(workspace: Workspace, socs: Iterable[Soc]) -> list[Configuration]:
    return [Configuration(workspace, soc) for soc in socs]


class Configuration:
    """``environment_number`` says whose ENV the steps get. ``for_target`` gives the right one for a target."""

    def __init__(self, workspace: Workspace, soc: Soc, environment_number: int = 0) -> None:
        self.workspace = workspace
        self.soc = soc
        self.toolchain = workspace.catalog().toolchain_for(soc, workspace.variables.run_mode)
        self.profile = workspace.variables.profile
        self.profile_layers = self._layers_of_profile(self.profile, None, ())
        self.layout = workspace.layout.outputs(soc.name, self.profile, self.toolchain.is_emulation)
        self._environment_number = environment_number
        self._by_environment = {environment_number: self}
        self._named_under: dict[str, set[str]] = {}

    def for_target(self, name: str) -> Configuration:
        """Return this configuration with the ENV of the SCons environment that declared a target."""
        return self._in_environment(self.workspace.project.environment_numbers.get(name, 0))

    def _in_environment(self, number: int) -> Configuration:
        if number not in self._by_environment:
            # Environments with equal variables share one configuration, and so its probes.
            environments = self.workspace.environments
            first_equal = 0
            while environments[first_equal].variables != environments[number].variables:
                first_equal += 1
            if first_equal not in self._by_environment:
                self._by_environment[first_equal] = Configuration(self.workspace, self.soc, first_equal)
            self._by_environment[number] = self._by_environment[first_equal]
        return self._by_environment[number]

    @cached_property
    def toolkit(self) -> Toolkit | None:
        """It is None for the CPU, and under paper=1."""
        if not self.toolchain.needs_toolkit or self.workspace.variables.paper:
            return None
        toolkit = self.workspace.search().require(self.soc.spelling)
        if not toolkit.has_headers and not self.workspace.variables.compiler:
            tried = "".join(f"Tried {folder}\n" for folder in header_roots(toolkit.root, toolkit.host))
            raise AscendError(f"the toolkit at {toolkit.root} has no Ascend C headers", fix=f"{tried}Reinstall it.")
        return toolkit

    @cached_property
    def release_toolchain(self) -> Toolchain:
        """The toolchain as it is for the toolkit's release. Unlike ``toolchain``, it has to find the toolkit."""
        if self.toolkit is None:
            return self.toolchain
        folders = self.workspace.project.toolchains
        tracker = self.workspace.tracker
        toolkit = self.toolkit

        def read() -> Toolchain:
            from scons_ascend.toolchain.reader import read_for_release

            return read_for_release(folders, tracker, self.soc.family, toolkit.version, self.toolchain.is_emulation)

        toolchain = tracker.memoize(f"toolchain {self.toolchain.key}", repr((folders, toolkit.version)), read)
        if toolchain.is_emulation:
            from scons_ascend.toolchain.platform_file import fitted_to_chip

            return fitted_to_chip(toolchain, self.soc, toolkit, tracker)
        return toolchain

    def check_toolkit(self) -> None:
        """Refuse a missing or unwanted toolkit before anything is compiled."""
        workspace = self.workspace
        if workspace.variables.paper:
            raise AscendError("paper=1 builds nothing", fix="Name the target 'plan', or leave paper=1 out.")
        toolkit = self.toolkit
        if not toolkit:
            run_mode = workspace.variables.run_mode
            if run_mode in _TOOLKIT_RUN_MODES:
                message = f"run_mode={run_mode} has no effect on '{self.soc.name}', which runs on the CPU"
                fix = f"{_TOOLKIT_RUN_MODES[run_mode]} Name an NPU with soc=."
                workspace.notify(diagnostic("warning", message, fix=fix))
            return
        for line in workspace.search().wrong:
            workspace.notify(diagnostic("warning", f"{line}; using {toolkit.root}"))
        for wanted in workspace.project.cann:
            from scons_ascend.manifest.versions import satisfies

            if not toolkit.version:
                workspace.notify(diagnostic("warning", f"no file in {toolkit.root} states its version", wanted.at))
            elif not satisfies(toolkit.version, wanted):
                message = f"this project needs CANN {wanted.text}, but {toolkit.root} is {toolkit.version}"
                raise AscendError(message, wanted.at, "Choose another toolkit with cann=DIR, or change the range.")

    @cached_property
    def _users_variables(self) -> dict[str, str]:
        return {**os.environ, **self.workspace.environments[self._environment_number].variables}

    @cached_property
    def environment(self) -> dict[str, str]:
        """The environment of every step. It is the same whether or not set_env.sh was sourced."""
        variables = {**self._users_variables, "PWD": self.workspace.root}
        if self.toolkit:
            root = self.toolkit.root
            variables["ASCEND_HOME_PATH"] = root
            variables["ASCEND_TOOLKIT_HOME"] = root
            variables["ASCEND_OPP_PATH"] = f"{root}/opp"
            variables["PATH"] = _search_path(self.toolkit.bin, f"{root}/bin", variables.get("PATH"))
            variables["LD_LIBRARY_PATH"] = _search_path(f"{root}/lib64", variables.get("LD_LIBRARY_PATH"))
        for name in _WITHHELD:
            variables.pop(name, None)
        return variables

    @cached_property
    def compiler_variables(self) -> dict[str, str]:
        """The variables of ``environment`` that change what a compiler writes."""
        if self.workspace.variables.paper:
            # The plan of paper=1 must be the same on every machine.
            return {}
        return compiler_variables_in(self.environment)

    @cached_property
    def programs(self) -> Programs:
        return Programs(self.workspace, self.toolchain, self.toolkit, self.environment, self._environment_number)

    @cached_property
    def roots(self) -> PortablePaths:
        """The folders whose place must not matter, by name. Later ones may lie inside earlier ones."""
        folders = {"project": self.workspace.root, **self._package_folders()}
        if self.toolkit:
            folders["cann"] = self.toolkit.root
        folders["scons-ascend"] = NATIVE
        folders["build"] = self.layout.root
        return PortablePaths(folders)

    def products(self, target: Target) -> tuple[str, ...]:
        """Return the public files of a target."""
        return self.workspace.kinds[target.kind].products(target, self.layout, self.toolchain)

    def runnable(self, target: Target) -> str:
        """Return the file or folder that the runtime loads to run a target, or an empty text."""
        return self.workspace.kinds[target.kind].runnable(target, self.layout, self.toolchain)

    def builds(self, target: Target) -> bool:
        return not self.key_that_skips(target)

    def key_that_skips(self, target: Target) -> str:
        """Return 'socs' or 'if' for a target that is left out of this build, and else an empty text."""
        filters = [layer.values["socs"] for layer in target.layers if "socs" in layer.values]
        if target.get("soc"):
            filters.append((target.get("soc"),))
        # Every filter is tried, so that a typo in any of them is reported.
        verdicts = [self.workspace.catalog().matches(self.soc, words) for words in filters]
        for layer in target.layers:
            if "if" in layer.values:
                options_agree(layer.values["if"], self)
        if not all(verdicts):
            return "socs"
        for layer in target.layers:
            # With no toolkit to ask, as for the CI keys, a target that may be built counts as built.
            if "if" in layer.values and decide(layer.values["if"], self, source="") is Verdict.NO:
                return "if"
        return ""

    def why_skipped(self, target: Target) -> str:
        """Finish a sentence that starts with the name of a target. The text is empty if the target is built."""
        key = self.key_that_skips(target)
        if not key:
            return ""
        if key == "socs":
            return f"is skipped on {self.soc.name}, as its 'socs' say"
        values = self.workspace.option_values()
        tested = [name.text for item in target.layers if "if" in item.values for name in options_in(item.values["if"])]
        with_options = "".join(f" with {name}={values[name]}" for name in dict.fromkeys(tested))
        return f"is skipped on {self.soc.name}{with_options}, as its 'if' says"

    def named_under(self, key: str) -> set[str]:
        """Return the targets that others list under a key, such as 'kernels', whatever the conditions."""
        if key not in self._named_under:
            names: set[str] = set()
            for target in self._combining_targets:
                for word in mentions(target, key):
                    names.update(self.workspace.project.named(word.text))
            self._named_under[key] = names
        return self._named_under[key]

    def question(self, subject: str, name: str) -> str:
        """Word a question about this machine for ``answer``. It is text, so that the file tracker can store it."""
        return f"{self._environment_number} {subject} {name}"

    def answer(self, question: str) -> object:
        number, subject, name = question.split(" ", 2)
        if int(number) >= len(self.workspace.environments):
            # An earlier run asked this, and the SConscripts have changed since.
            return None
        config = self._in_environment(int(number))
        if subject == "tool":
            return config.programs.tool(name)
        if subject == "accepts":
            return config.programs.compiler_accepts(name)
        if subject == "variable":
            return config._users_variables.get(name)
        if subject == "processor":
            from scons_ascend.toolchain.processor import processor_digest

            return processor_digest()
        if subject == "given":
            return config._given_variables(name.split("="))
        from scons_ascend.toolchain.outside_packages import find_package

        package, _, wanted_abi = name.partition("=")
        return find_package(package, self.workspace.package_definitions(), self.workspace.tracker, wanted_abi)

    def _given_variables(self, names: list[str]) -> dict[str, str | None]:
        # A SConscript may pass on the whole shell. Only what it has changed is its own choice.
        from_script = self.workspace.environments[self._environment_number].variables
        changed = [name for name, value in from_script.items() if value != os.environ.get(name)]
        return {name: self.environment.get(name) for name in sorted({*names, *changed}) if name}

    @cached_property
    def _combining_targets(self) -> list[Target]:
        """The targets whose plans may rest on the declarations of any others."""
        targets = []
        for name, kind in self.workspace.kinds.items():
            if not kind.plans_alone:
                targets += self.workspace.project.targets_of_kind(name)
        return targets

    def _package_folders(self) -> dict[str, str]:
        """Find the outside packages that targets use. pip gives them a new place in each isolated build."""
        names: set[str] = set()
        for target in self._combining_targets:
            names.update(self.workspace.kinds[target.kind].packages(target))
        if not names:
            return {}
        from scons_ascend.toolchain.outside_packages import folder_of_all_copies, root_of, with_needs

        known = self.workspace.package_definitions()
        used = [Located(name, known[name].at) for name in sorted(names) if name in known]
        folders = {}
        for word in with_needs(used, known):
            if root := root_of(known[word.text].values):
                folders[f"package-{word.text}"] = folder_of_all_copies(root)
        return folders

    def _layers_of_profile(self, name: str, at: Position | None, chain: tuple[str, ...]) -> tuple[SettingsLayer, ...]:
        """``chain`` has the profiles that extend this one, and ``at`` is where the last of them names it."""
        if name in chain:
            raise AscendError(f"profiles extend each other: {' -> '.join((*chain, name))}", at, "Remove one link.")
        shipped = self.toolchain.profiles.get(name)
        own = self.workspace.project.profiles.get(name)
        if not shipped and not own:
            choices = [*self.toolchain.profiles, *self.workspace.project.profiles]
            raise AscendError(f"there is no profile '{name}'", at, suggest(name, choices))
        layers: list[SettingsLayer] = []
        if own and "extends" in own.values:
            parent = own.values["extends"]
            layers += self._layers_of_profile(parent.text, parent.at, (*chain, name))
        if shipped:
            layers.append(shipped)
        if own:
            layers.append(own)
        return tuple(layers)


def _search_path(*parts: str | None) -> str:
    return os.pathsep.join(part for part in parts if part)
