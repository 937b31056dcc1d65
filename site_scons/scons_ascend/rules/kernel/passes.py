"""The compiler passes of an Ascend C kernel: one for each source, tiling key, type and core."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence

from scons_ascend.engine.step import Action, Step
from scons_ascend.errors import AscendError
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import Compile, Preprocess
from scons_ascend.rules.common.write import add_write_step
from scons_ascend.rules.kernel import guard_warnings, kernel_types, pass_flags, scan, wrapper_policy
from scons_ascend.rules.kernel.frontends import pyasc
from scons_ascend.rules.kernel.kernel_pass import Pass
from scons_ascend.rules.kernel.resolved import ResolvedKernel, front_end_of
from scons_ascend.rules.kernel.wrapper_source import Wrapper


class Passes:
    """Works out a kernel's passes, which adds any translations and scans to the plan. ``compile`` adds the passes."""

    def __init__(self, recipe: ResolvedKernel, embedded: bool = False) -> None:
        self._recipe = recipe
        self._embedded = embedded
        self._plan = plan = recipe.plan
        contents = recipe.keys
        files = [pyasc.translate(recipe, path) if front_end_of(path) == "pyasc" else path for path in recipe.sources]
        prescans = scan.prescan_all(recipe, files)
        self._wrapped = wrapper_policy.manifest_needs_wrapper(recipe)

        # A plain kernel of a known type costs one compiler call for each pass. Any other is preprocessed first.
        may_skip_scan = (recipe.manifest_type or contents.implied_type) and not (self._wrapped or embedded)
        plain = scan.plain_surveys(prescans) if may_skip_scan else None
        self._scanned = plain is None
        self._surveys = plain or scan.scan_all(recipe, prescans)
        self._surveys |= {file: pyasc.with_supplied(self._surveys[file]) for file in recipe.origins}
        self._parts = kernel_types.split(plan, contents, self._surveys)

        if self._scanned and not self._wrapped:
            self._wrapped = wrapper_policy.sources_need_wrapper(recipe, self._parts, self._surveys, embedded)
        if self._wrapped and not plan.is_provisional:
            self._check_entries()
        guard_warnings.check(plan, prescans, self._parts, self._scanned)

    def all(self) -> list[Pass]:
        types = Counter((part.source, part.tiling_key) for part in self._parts if part.entries)
        found: dict[str, Pass] = {}
        for part in self._parts:
            words = [self._plan.stem(self._recipe.origin(part.source))]
            words += [] if part.tiling_key is None else [str(part.tiling_key)]
            words += [part.type.name] if types[part.source, part.tiling_key] > 1 else []
            for core in part.type.cores:
                one = Pass(part, core, f"{self._plan.obj}/{'.'.join(words)}.{core}.o", self._scanned)
                if self._wrapped:
                    declared = self._surveys[part.source]
                    features = wrapper_policy.wrapper_features(self._recipe, part, declared, self._embedded)
                    one = one._replace(wrapper=features)
                found.setdefault(one.output, one)
        return list(found.values())

    def compile(self, passes: Sequence[Pass]) -> None:
        plan = self._plan
        files = {one.output: [one.group.source] for one in passes}
        texts: dict[str, str] = {}
        for one in passes:
            if one.wrapper and (one.group.entries or plan.is_provisional):
                stem = f"{plan.gen}/{os.path.basename(one.output).removesuffix('.o')}"
                survey = self._surveys[one.group.source]
                wrapped = Wrapper(plan, one, one.wrapper).files(stem, survey.entries)
                files[one.output] = [*wrapped.included, wrapped.main]
                texts |= wrapped.texts
        if texts:
            add_write_step(plan, "wrapper", texts)
        for one in passes:
            plan.add(self._step("compile", one, one.output, files[one.output]))
            if plan.config.workspace.variables.intermediates:
                plan.add(self._step("preprocess", one, one.output.removesuffix(".o") + ".ii", files[one.output]))

    def _check_entries(self) -> None:
        """A wrapper calls the entries that the scan found, and it cannot call a template."""
        plan = self._plan
        if not any(part.entries for part in self._parts):
            names = ", ".join(map(plan.config.roots.shown, self._recipe.sources))
            fix = "An entry is a '__global__' function that is no template. Check the #if lines around it."
            raise AscendError(f"'{plan.target.name}' has no entry in {names}", plan.target.at, fix)
        for entry in (entry for survey in self._surveys.values() for entry in survey.entries if entry.is_template):
            fix = "Call its body from a plain entry, or list the file under a library's 'sources'."
            plan.warn(f"'{entry.name}' is a template, so it is no entry of '{plan.target.name}'", entry.at, fix)

    def _step(self, job: str, one: Pass, output: str, files: list[str]) -> Step:
        """``files`` ends with the one to compile. The others are included ahead of it."""
        plan, part = self._plan, one.group
        settings = self._recipe.settings(part.source, one.core)
        tool, arch = command_lines.tool_for(plan, job), plan.toolchain.cores[one.core].arch
        command_lines.check_arch(plan, self._recipe.layers(part.source, one.core), settings, [arch])
        flags = pass_flags.device_flags(
            plan, settings, one.core, part.type, "0" if part.tiling_key is None else f"{part.tiling_key}UL"
        )
        flags += [word for path in files[:-1] for word in ("-include", path)]
        depfile = f"{output}.d"
        values = {"source": command_lines.as_argument(files[-1]), "output": output, "depfile": depfile, "arch": arch}
        key = "" if part.tiling_key is None else f", key {part.tiling_key}"
        action: Action = Preprocess()
        if job == "compile":
            action = Compile(part.source, one.core, retry=tuple(command_lines.option(plan, tool, "retry")))
        return Step(
            action,
            plan.target.name,
            f"{plan.target.display_name} ({one.core}{key}) {plan.config.roots.shown(self._recipe.origin(part.source))}",
            (output,),
            inputs=(*files, *command_lines.named_files(plan, settings.flags)),
            commands=command_lines.commands(plan, job, {**values, "opt_level": settings.opt_level, "flags": flags}),
            after=tuple(plan.external),
            depfiles=(depfile,),
            search=command_lines.search_path(plan, tool, flags),
            colour_flags=tuple(command_lines.option(plan, tool, "colour")),
            # The log is written where the user says, so a cached result would come without it.
            cacheable=not (settings.auto_sync and settings.auto_sync_log),
        )
