"""The compiler passes of an Ascend C kernel: one for each source, tiling key, type and core."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence

from scons_ascend.engine.step import Action, Step
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import Compile, Preprocess
from scons_ascend.rules.common.include_path import include_path
from scons_ascend.rules.common.prescan import text_of
from scons_ascend.rules.common.rewriting_compile import CompileRewritten, second_command_values
from scons_ascend.rules.kernel.kernel_pass import EntryGroup, Pass, PassFiles, PassStyle, WrapperFeatures
from scons_ascend.rules.kernel.pass_flags import compiler_can_add_suffix, device_flags
from scons_ascend.rules.kernel.resolved import ResolvedKernel, front_end_of
from scons_ascend.rules.kernel.source_analysis import SourceAnalysis
from scons_ascend.rules.kernel.wrapper_policy import Wrapping, text_after_keys, wrapper_features


def list_passes(kernel: ResolvedKernel, analysis: SourceAnalysis, is_whole_image: bool = True) -> list[Pass]:
    """Unless the passes make up a whole image, their objects may be linked with any others."""
    plan = kernel.plan
    type_counts = Counter((group.source, group.tiling_key) for group in analysis.groups if group.entries)
    leaves_names_to_compiler = not is_whole_image or _leaves_names_to_compiler(kernel, analysis)
    after_key = text_after_keys(plan, analysis.groups)
    passes_by_output: dict[str, Pass] = {}
    for group in analysis.groups:
        # An object's name has only as much as is needed to tell it from the others.
        stem = kernel.stem(group.source)
        if group.tiling_key is not None:
            stem += f".{group.tiling_key}"
        if type_counts[group.source, group.tiling_key] > 1:
            stem += f".{group.type.name}"

        wrapper = _wrapper_of(kernel, analysis, group, after_key)
        style = PassStyle(
            flow=_flow_of(kernel, analysis, group.source),
            compiler_adds_suffix=leaves_names_to_compiler and compiler_can_add_suffix(plan, group.type),
            is_helper=_is_helper(analysis, group.source),
            has_ending=wrapper is not None and wrapper.ending,
        )
        for core in group.type.cores:
            output = f"{plan.obj}/{stem}.{core}.o"
            # A source of helpers may be in two groups that have a core in common. One pass serves both.
            if output not in passes_by_output:
                passes_by_output[output] = Pass(group, core, output, analysis.is_scanned, wrapper, style=style)
    return list(passes_by_output.values())


def _wrapper_of(
    kernel: ResolvedKernel, analysis: SourceAnalysis, group: EntryGroup, after_key: str
) -> WrapperFeatures | None:
    if analysis.wrapping is Wrapping.NONE:
        return None
    if analysis.wrapping is Wrapping.TYPE_ONLY:
        return WrapperFeatures()
    features = wrapper_features(kernel, group, analysis.declarations[group.source], analysis.is_embedded)
    return features._replace(after_key=after_key)


def _leaves_names_to_compiler(kernel: ResolvedKernel, analysis: SourceAnalysis) -> bool:
    """A wrapper names the halves of an entry, but only the compiler can name each core's copy of another function."""
    if analysis.wrapping is Wrapping.NONE:
        return True
    if not any(group.type.suffix_flag for group in analysis.groups):
        return False
    if not all(group.entries for group in analysis.groups):
        return True

    from scons_ascend.formats.cxx.device_functions import exports_device_function

    return any(exports_device_function(text_of(path, kernel.plan.tracker)) for path in analysis.files)


def _flow_of(kernel: ResolvedKernel, analysis: SourceAnalysis, source: str) -> str:
    if front_end_of(kernel.origin(source)) == "pyasc":
        return "pyasc"
    if analysis.is_embedded:
        return "embedded"
    return "standalone"


def _is_helper(analysis: SourceAnalysis, source: str) -> bool:
    """If no source is known to have an entry, the compiler may still find one in any of them."""
    others_have_entries = any(declared.entries for declared in analysis.declarations.values())
    return others_have_entries and not analysis.declarations[source].entries


def add_compile_steps(kernel: ResolvedKernel, analysis: SourceAnalysis, passes: Sequence[Pass]) -> None:
    """Add a step for each pass, after one step that writes all their wrappers."""
    plan = kernel.plan
    files_of_passes = [_files_of(kernel, analysis, each) for each in passes]
    generated_texts: dict[str, str] = {}
    for files in files_of_passes:
        generated_texts.update(files.texts)
    if generated_texts:
        from scons_ascend.rules.common.write import add_write_step

        add_write_step(plan, f"{kernel.part} wrapper".lstrip(), generated_texts)

    action_type = CompileRewritten if backend_for(plan.config).rewrites_device_code else Compile
    for kernel_pass, files in zip(passes, files_of_passes, strict=True):
        compiler = command_lines.tool_for(plan, "compile")
        retry = tuple(command_lines.option(plan, compiler, "retry"))
        action = action_type(
            source=kernel_pass.group.source, view=kernel_pass.core, retry=retry, remedies=plan.toolchain.remedies
        )
        plan.add(_step(kernel, kernel_pass, files, action, template="compile"))
        if plan.config.workspace.variables.intermediates:
            to_text = kernel_pass._replace(output=kernel_pass.output.removesuffix(".o") + ".ii")
            plan.add(_step(kernel, to_text, files, Preprocess(), template="preprocess"))


def _files_of(kernel: ResolvedKernel, analysis: SourceAnalysis, kernel_pass: Pass) -> PassFiles:
    plan = kernel.plan
    group = kernel_pass.group
    # Until the scan has run, any source may turn out to have entries.
    may_have_entries = group.entries or plan.is_provisional
    if kernel_pass.wrapper is None or not may_have_entries:
        return PassFiles(main=group.source, included=(), texts={})

    from scons_ascend.rules.kernel.wrapper_source import Wrapper

    name = os.path.basename(kernel_pass.output).removesuffix(".o")
    wrapper = Wrapper(plan, kernel_pass, kernel_pass.wrapper)
    return wrapper.files(f"{plan.gen}/{name}", analysis.declarations[group.source].entries)


def _step(kernel: ResolvedKernel, kernel_pass: Pass, files: PassFiles, action: Action, template: str) -> Step:
    plan = kernel.plan
    group, core = kernel_pass.group, kernel_pass.core
    settings = kernel.settings(group.source, core)
    tool = command_lines.tool_for(plan, template)
    arch = plan.toolchain.cores[core].arch
    command_lines.check_arch(plan, kernel.layers(group.source, core), settings, [arch])

    flags = device_flags(plan, settings, core, group.type, _key_literal(group.tiling_key), kernel_pass.style)
    included = (*kernel.forced_headers.get(group.source, ()), *files.included)
    flags += command_lines.before_each("-include", included)
    depfile = f"{kernel_pass.output}.d"
    values = {
        "source": command_lines.as_argument(files.main),
        "output": kernel_pass.output,
        "depfile": depfile,
        "arch": arch,
        "opt_level": settings.opt_level,
        "flags": flags,
    }
    temps = []
    if isinstance(action, CompileRewritten):
        preprocessed = f"{kernel_pass.output}.ii"
        temps.append(preprocessed)
        values.update(second_command_values(plan, tool, flags), preprocessed=preprocessed)
    # The log is written where the user says, so a result from the cache would come without it.
    writes_log = settings.auto_sync and settings.auto_sync_log
    return Step(
        action,
        owner=plan.target.name,
        label=_label(kernel, kernel_pass),
        outputs=(kernel_pass.output,),
        inputs=(*included, files.main, *command_lines.named_files(plan, settings.flags)),
        commands=command_lines.commands(plan, template, values),
        after=tuple(plan.external),
        depfiles=(depfile,),
        temps=tuple(temps),
        search=include_path(plan, tool, flags),
        colour_flags=tuple(command_lines.option(plan, tool, "colour")),
        cacheable=not writes_log,
    )


def _key_literal(tiling_key: int | None) -> str:
    if tiling_key is None:
        return "0"
    return f"{tiling_key}UL"


def _label(kernel: ResolvedKernel, kernel_pass: Pass) -> str:
    """Such as 'add (vec, key 1) add.cpp'."""
    plan = kernel.plan
    group = kernel_pass.group
    detail = kernel_pass.core
    if group.tiling_key is not None:
        detail += f", key {group.tiling_key}"
    source = plan.config.roots.shown(kernel.origin(group.source))
    return f"{kernel.display_name} ({detail}) {source}"
