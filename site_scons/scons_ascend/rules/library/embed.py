"""Embedding kernels in a library or program: each image becomes a C++ file with its launchers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Action, Step
from scons_ascend.errors import AscendError
from scons_ascend.formats import kernel_json
from scons_ascend.model import Target
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.kernel import launchers
from scons_ascend.rules.kernel.products import image_files, launcher_suffix
from scons_ascend.rules.library.compile_step import CompileContext
from scons_ascend.rules.library.host_objects import NATIVE_HEADERS_FLAG, compile_generated


@dataclass(frozen=True)
class Embed(Action):
    """Writes the C++ file that holds a kernel's image and defines its launchers."""

    image_file: str = field(compare=False)
    json_file: str = field(compare=False)
    #: What the names of a variant's launchers end in.
    suffix: str

    name = "embed"
    uses_our_code = True

    def run(self, job: Job) -> None:
        description = kernel_json.read(Path(self.json_file).read_bytes(), self.json_file)
        image = Path(self.image_file).read_bytes()
        job.write_text(job.step.main_output, launchers.source(description, self.suffix, image))


def embed_kernels(context: CompileContext, kernels: Sequence[Target]) -> list[str]:
    """Add the steps, and return an object for each kernel."""
    plan = context.plan
    if not kernels:
        return []
    _check_run_mode(plan)
    # The kernels' JSON files may not be written yet while the plan is provisional.
    if not plan.is_provisional:
        _check_launcher_names(plan, kernels)
    objects = []
    for kernel in kernels:
        source = _add_embed_step(plan, kernel)
        shown_name = f"{kernel.name} launcher"
        objects.append(compile_generated(context, source, shown_name, [NATIVE_HEADERS_FLAG]))
    return objects


def _check_run_mode(plan: Plan) -> None:
    if backend_for(plan.config).uses_cpu_debugger():
        message = f"'{plan.target.name}' embeds device images, which run_mode=cpu cannot run"
        fix = "Use soc=host, or run_mode=sim. The toolkit's CPU debugger takes single-source files only."
        raise AscendError(message, plan.target.at, fix)


def _check_launcher_names(plan: Plan, kernels: Sequence[Target]) -> None:
    """Refuse two kernels that would define the same launcher."""
    owners: dict[str, Target] = {}
    for kernel in kernels:
        for name in _launcher_names(plan, kernel):
            if other := owners.get(name):
                places = f"in '{other.name}' ({other.at}) and in '{kernel.name}'"
                message = f"'{plan.target.name}' has the entry '{name}' twice: {places}"
                raise AscendError(message, kernel.at, "Rename one of the entries.")
            owners[name] = kernel


def _launcher_names(plan: Plan, kernel: Target) -> list[str]:
    json_file = image_files(kernel, plan.config).json
    description = kernel_json.read(plan.tracker.read(json_file) or b"", json_file)
    return launchers.names(description, launcher_suffix(kernel))


def _add_embed_step(plan: Plan, kernel: Target) -> str:
    """Add the step, and return the C++ file that it writes."""
    files = image_files(kernel, plan.config)
    source = f"{plan.gen}/{kernel.name}.launcher.cpp"
    step = Step(
        action=Embed(image_file=files.image, json_file=files.json, suffix=launcher_suffix(kernel)),
        owner=plan.target.name,
        label=f"{plan.target.display_name} {kernel.name}",
        outputs=(source,),
        inputs=(files.image, files.json),
        cacheable=False,
    )
    plan.add(step)
    return source
