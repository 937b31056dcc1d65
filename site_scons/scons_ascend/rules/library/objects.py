"""The objects of a library or program: host sources, single-source files and generated code."""

from __future__ import annotations

import os
import sysconfig
from collections.abc import Sequence
from typing import Any

from scons_ascend import NATIVE
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.errors import AscendError, Position
from scons_ascend.formats.placeholders import Values
from scons_ascend.model import SettingsLayer, Tool
from scons_ascend.rules.common import command_lines, sources
from scons_ascend.rules.common.compile import Compile
from scons_ascend.rules.common.prescan import prescan
from scons_ascend.rules.kernel import kernel_types
from scons_ascend.rules.library.compile_actions import CompileLaunches, CompileWithPrecompiled, Precompile
from scons_ascend.toolchain.outside_packages import OutsidePackage
from scons_ascend.workspace.settings import Settings, TargetKeys, active_layers, merge

_TOOLKIT_HEADERS = (
    *("include", "include/ascendc/highlevel_api", "include/experiment", "include/experiment/runtime"),
    *("include/experiment/msprof", "pkg_inc", "pkg_inc/runtime", "pkg_inc/profiling"),
)


def flow_of(plan: Plan, contents: TargetKeys) -> str:
    """Return how single-source files are built: asc, cce, or host for the CPU."""
    if not plan.toolchain.needs_toolkit:
        return "host"
    wanted = contents.flow.text if contents.flow else "auto"
    at = contents.flow.at if contents.flow else plan.target.at
    needs_asc = "run_mode=cpu" if plan.config.workspace.variables.run_mode == "cpu" else ""
    needs_asc = needs_asc or ("'separable'" if contents.separable else "")
    if wanted == "cce" and needs_asc:
        raise AscendError(f"{needs_asc} needs the ASC flow", at, "Remove 'flow: cce'.")
    if wanted != "cce" and "npu_arch" in plan.toolchain.values and plan.compiler_accepts("asc_probe"):
        return "asc"
    if wanted == "asc" or needs_asc:
        message = (
            f"this toolkit has no ASC language for {plan.config.soc.spelling}, and {needs_asc or 'flow: asc'} needs it"
        )
        raise AscendError(message, at, "Use a newer CANN, or do without it.")
    return "cce"


class Objects:
    """Each method adds compile steps to the plan, and returns their outputs."""

    def __init__(
        self, plan: Plan, generated: Sequence[str], uses: Sequence[OutsidePackage], abi: str, headers: list[str]
    ) -> None:
        self._plan = plan
        self._generated = tuple(generated)
        self._uses = uses
        self._abi = abi
        self._is_python = "python" in plan.target.get("kind", ())
        #: The generated headers that the sources may include.
        self.headers = headers

    def generated(self, source: str, *more: str) -> str:
        """Compile code of our own. It takes none of the target's flags, so that libraries share its object."""
        plan = self._plan
        settings = merge(Settings, plan.config.profile_layers)
        tool = command_lines.tool_for(plan, "host_compile")
        flags = [
            *self._host_own(tool, settings, "c++"),
            *more,
            *self._system_flags(),
            *command_lines.prefix_maps(plan, tool),
        ]
        label = os.path.basename(source).removesuffix(".cpp").replace(".launcher", " launcher")
        return self._add("host_compile", source, "host", flags, {"opt_level": "2", "language": "c++"}, label=label)

    def host(self, paths: Sequence[str], contents: TargetKeys) -> list[str]:
        plan = self._plan
        header = next(
            iter(sources.find_sources(plan, filter(None, [contents.precompiled_header]), self._generated)), ""
        )
        common = self._settings("")
        stamp = self._precompile(header, common) if header and paths else ""
        objects = []
        for path in paths:
            settings, language = self._settings(path), "c" if path.endswith(".c") else "c++"
            flags = self._host_flags(path, settings, language)
            more: dict[str, Any] = {}
            if stamp and settings == common and language == "c++":
                # Both compilers take name.gch for -include name.
                name = stamp.removesuffix(".reads")
                flags += ["-include", name]
                more = {
                    "inputs": (stamp,),
                    "after": (f"{name}.gch",),
                    "action": CompileWithPrecompiled(path, "host", (), header, name),
                }
            elif header and language == "c++":
                flags += ["-include", header]
            values = {"opt_level": settings.opt_level, "language": language}
            objects.append(self._add("host_compile", path, "host", flags, values, settings, **more))
        return objects

    def single_source(self, paths: Sequence[str], contents: TargetKeys) -> list[str]:
        flow = flow_of(self._plan, contents) if paths else ""
        return [(self._on_cpu if flow == "host" else self._on_device)(path, flow) for path in paths]

    def _on_device(self, path: str, flow: str) -> str:
        plan, toolchain = self._plan, self._plan.toolchain
        layers, settings = self._layers(path), self._settings(path)
        contents = merge(TargetKeys, layers)
        tool = command_lines.tool_for(plan, f"{flow}_compile")
        cores = kernel_types.kernel_type(plan, *contents.type).cores if contents.type else ()
        arch = toolchain.cores[cores[0]].arch if len(cores) == 1 else toolchain.values.get("arch", "")
        command_lines.check_arch(
            plan, layers, settings, [toolchain.values.get("npu_arch", "") if flow == "asc" else arch]
        )
        names = [flow, "dump" if settings.dump else "no_dump"]
        names += ["source_debug"] * settings.debug
        names += [f"{flow}_auto_sync" if settings.auto_sync else "source_no_auto_sync"]
        names += ["source_sanitize"] * (settings.sanitize and "sanitize" in toolchain.options)
        on_cpu = plan.config.workspace.variables.run_mode == "cpu"
        own = [flag for name in (*names, *["cpu"] * on_cpu) for flag in command_lines.option(plan, tool, name)]
        toolkit = plan.config.toolkit
        assert toolkit
        # The ASC driver finds the Ascend C headers by itself, except for its CPU debugger.
        own += [w for folder in (toolkit.include_dirs if flow == "cce" or on_cpu else ()) for w in ("-isystem", folder)]
        own += [w for folder in tool.missed_dirs for w in ("-isystem", folder)]
        flags = [*self._project_flags(tool, settings, own), *settings.flags]
        for side, listed in (("host_only", settings.host_flags), ("device_only", settings.device_flags)):
            flags += command_lines.option(plan, tool, side, {"flags": listed}) if listed else []
        values = {"opt_level": settings.opt_level, "arch": arch, "mode": "-dc" if contents.separable else "-c"}
        self._wait_for_headers(path, flags)
        return self._add(f"{flow}_compile", path, flow, flags, values, settings)

    def _on_cpu(self, path: str, flow: str) -> str:
        plan, toolchain = self._plan, self._plan.toolchain
        settings, given = self._settings(path), merge(TargetKeys, self._layers(path)).type
        kind = kernel_types.kernel_type(plan, *given) if given else None
        tool = command_lines.tool_for(plan, "host_compile")
        codegen = [flag for flag in toolchain.flags if flag not in tool.rejects and not flag.startswith("-fvisibility")]
        codegen += self._host_own(tool, settings, "")
        own = [
            *command_lines.option(plan, tool, "dump" if settings.dump else "no_dump"),
            *command_lines.define_flags(toolchain.defines),
        ]
        own += [
            *command_lines.option(plan, tool, "scan"),
            *command_lines.option(plan, tool, "tiling_key", {"key": "0"}),
        ]
        own += toolchain.cores[kind.cores[0]].flags if kind and len(kind.cores) == 1 else ()
        for header in ("cpu/include/scons_ascend/keywords.h", "cpu/include/scons_ascend/chevrons.h", "scan.h"):
            own += ["-include", f"{NATIVE}/{header}"]
        user = command_lines.for_host(plan, (*settings.flags, *settings.host_flags, *settings.device_flags))
        flags = [*self._project_flags(tool, settings, [*codegen, *own]), *user]
        later = [
            *codegen,
            *command_lines.prefix_maps(plan, tool, packages=True),
            *command_lines.without_preprocessing(user),
        ]
        self._wait_for_headers(path, flags)
        if not kind or len(kind.cores) > 1:
            self._warn_of_core_macros(path, user, flags)
        values: Values = {"opt_level": settings.opt_level, "codegen": later}
        return self._add(
            "source_compile",
            path,
            "cpu",
            flags,
            values,
            settings,
            action=CompileLaunches(path, "cpu", (), kind.name if kind else None),
        )

    def _warn_of_core_macros(self, path: str, user: list[str], flags: list[str]) -> None:
        plan = self._plan
        macros = {macro for core in plan.toolchain.cores.values() for macro in core.macros}
        for name, file in prescan(path, command_lines.values_after(flags, "-I"), user, plan.tracker).files.items():
            if tested := next((macro for macro in file.guards if macro in macros), None):
                message = f"{tested} is not defined on the CPU, where all cores share one compile of this file"
                fix = "Test ASCEND_IS_AIC or ASCEND_IS_AIV instead, or give the file a 'type' with one core."
                plan.warn(message, Position(plan.config.roots.shown(name), file.guards[tested]), fix)

    def _precompile(self, header: str, settings: Settings) -> str:
        """Return a file that changes with what the header read. The compiler's own file differs from run to run."""
        plan = self._plan
        name = f"{plan.obj}/{os.path.basename(header)}"
        flags = self._host_flags(header, settings, "c++")
        values = {"source": header, "output": f"{name}.gch", "depfile": f"{name}.d", "language": "c++-header"}
        made = command_lines.commands(plan, "host_compile", {**values, "opt_level": settings.opt_level, "flags": flags})
        step = Step(
            Precompile(),
            plan.target.name,
            f"{plan.target.display_name} {plan.config.roots.shown(header)}",
            (f"{name}.reads", f"{name}.gch"),
            (header,),
            (*self.headers, *plan.external),
            made,
            depfiles=(f"{name}.d",),
            search=command_lines.search_path(plan, made[0].tool, flags),
            cacheable=False,
        )
        return plan.add(step).outputs[0]

    def _layers(self, path: str) -> list[SettingsLayer]:
        needs = SettingsLayer("needs", self._plan.target.at, {"include_dirs": self._generated})
        return [*active_layers(self._plan.target, self._plan.config, path), needs]

    def _settings(self, path: str) -> Settings:
        return merge(Settings, self._layers(path))

    def _host_own(self, tool: Tool, settings: Settings, language: str) -> list[str]:
        plan = self._plan
        names = [*["host_cxx"] * (language == "c++"), "host", *["host_debug"] * settings.debug]
        names += ["sanitize"] * (settings.sanitize and not plan.toolchain.needs_toolkit)
        return [flag for name in names for flag in command_lines.option(plan, tool, name)]

    def _host_flags(self, path: str, settings: Settings, language: str) -> list[str]:
        plan = self._plan
        tool = command_lines.tool_for(plan, "host_compile")
        own = self._host_own(tool, settings, language) + (
            command_lines.option(plan, tool, "python") if self._is_python else []
        )
        flags = [
            *self._project_flags(tool, settings, own),
            *command_lines.for_host(plan, settings.flags),
            *settings.host_flags,
        ]
        self._wait_for_headers(path, flags)
        return flags

    def _project_flags(self, tool: Tool, settings: Settings, own: list[str]) -> list[str]:
        """Return the include path and the defines around a toolchain's ``own`` flags."""
        plan = self._plan
        packages = [folder for use in self._uses for folder in use.include_dirs]
        defines = {name: value for use in self._uses for name, value in use.defines.items()}
        defines |= {"_GLIBCXX_USE_CXX11_ABI": self._abi} if self._abi else {}
        if self._is_python:
            packages.append(self._python_headers())
            is_torch = any(use.name == "torch" for use in self._uses)
            defines |= {"TORCH_EXTENSION_NAME": plan.target.name} if is_torch else {}
        defines |= settings.defines
        return [
            *(word for folder in command_lines.include_dirs(plan, settings) for word in ("-I", folder)),
            *(word for folder in packages for word in ("-isystem", folder)),
            *self._system_flags(),
            *command_lines.unless_defined(own, defines),
            *command_lines.prefix_maps(plan, tool, packages=True),
            *(flag for use in self._uses for flag in use.flags),
            *command_lines.define_flags(defines),
        ]

    def _system_flags(self) -> list[str]:
        plan, toolkit = self._plan, self._plan.config.toolkit
        folders = [f"{toolkit.root}/{name}" for name in _TOOLKIT_HEADERS] if toolkit else [f"{NATIVE}/cpu/include"]
        return [
            "-I",
            plan.layout.include,
            *(w for f in folders if plan.tracker.is_dir(f) for w in ("-isystem", f)),
        ]

    def _python_headers(self) -> str:
        # Debian's default scheme points into /usr/local, where the headers are not.
        folder = sysconfig.get_path("include", "posix_prefix")
        if not self._plan.tracker.is_file(f"{folder}/Python.h"):
            raise AscendError(
                f"{folder}/Python.h is missing", self._plan.target.at, "Install python3-dev or python3-devel."
            )
        return folder

    def _wait_for_headers(self, path: str, flags: list[str]) -> None:
        if self._plan.context.external:
            search = [*command_lines.values_after(flags, "-iquote"), *command_lines.values_after(flags, "-I")]
            sources.wait_for_headers(self._plan, [prescan(path, search, flags, self._plan.tracker)])

    def _add(
        self,
        job: str,
        source: str,
        tag: str,
        flags: list[str],
        values: Values,
        settings: Settings | None = None,
        label: str = "",
        inputs: tuple[str, ...] = (),
        after: tuple[str, ...] = (),
        action: Compile | None = None,
    ) -> str:
        plan = self._plan
        output = f"{plan.obj}/{plan.stem(source)}.{tag}.o"
        files = {"output": output, "depfile": f"{output}.d", "preprocessed": f"{output}.ii"}
        made = command_lines.commands(
            plan, job, {**values, **files, "source": command_lines.as_argument(source), "flags": flags}
        )
        named = command_lines.named_files(plan, (*settings.flags, *settings.host_flags)) if settings else ()
        step = Step(
            action or Compile(source, tag, retry=()),
            plan.target.name,
            f"{plan.target.display_name} ({tag}) {label or plan.config.roots.shown(source)}",
            (output,),
            (source, *inputs, *named),
            (*after, *self.headers, *plan.external),
            made,
            depfiles=(files["depfile"],),
            temps=tuple([files["preprocessed"]] * (len(made) > 1)),
            search=command_lines.search_path(plan, made[0].tool, flags),
            colour_flags=tuple(command_lines.option(plan, made[0].tool, "colour")),
        )
        return plan.add(step).outputs[0]
