"""Libraries, Python modules and programs: what they are made of, and the step that joins it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from scons_ascend import NATIVE
from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Action, Step
from scons_ascend.errors import AscendError
from scons_ascend.formats import kernel_json
from scons_ascend.model import Located, Target
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common import command_lines, sources
from scons_ascend.rules.common.write import add_write_step
from scons_ascend.rules.kernel import launchers
from scons_ascend.rules.kernel.products import launcher_suffix
from scons_ascend.rules.library import acl_options, linking
from scons_ascend.rules.library.linking import Dependency
from scons_ascend.rules.library.objects import Objects
from scons_ascend.rules.library.products import ACL_OPTIONS_SUFFIX, linked_files
from scons_ascend.toolchain import outside_packages
from scons_ascend.toolchain.outside_packages import OutsidePackage
from scons_ascend.workspace.settings import Settings, TargetKeys, active_layers, merge


@dataclass(frozen=True)
class Embed(Action):
    """Writes the C++ file that holds a kernel's image and defines its launchers."""

    suffix: str

    name = "embed"
    uses_our_code = True

    def run(self, job: Job) -> None:
        image, json_file = job.step.inputs
        kernel = kernel_json.read(Path(json_file).read_bytes(), json_file)
        job.write_text(job.step.main_output, launchers.source(kernel, self.suffix, Path(image).read_bytes()))


class Archive(Action):
    name = "archive"

    def run(self, job: Job) -> None:
        job.run_all()


def plan_library(plan: Plan) -> None:
    target = plan.target
    layers = active_layers(target, plan.config)
    contents, settings = merge(TargetKeys, layers), merge(Settings, layers)
    kernels = _present(plan, contents.kernels, "kernel")
    libraries = _dependencies(plan, contents, (target.name,))
    plan.use([*(kernel.name for kernel in kernels), *(library.target.name for library in libraries)])
    generated = sources.needed_folders(plan, contents.needs, (*contents.sources, *contents.host_sources))
    own = _uses(plan, contents.uses, wants_pybind11="python" in linked_files(target, plan.layout))
    theirs = [use for library in libraries for use in _uses(plan, library.contents.uses)]
    # Only those that this build may still write need to be waited for.
    headers = [path for path in plan.context.producers if path.startswith(f"{plan.layout.include}/")]
    writers = _header_writers(plan, kernels, libraries)
    headers = [path for path in headers if plan.context.producers[path].owner in writers]
    maker = Objects(plan, generated, own, _abi(plan, [*own, *theirs]), headers)
    objects = [*_launchers(plan, maker, kernels), *_acl_options(plan, maker, contents)]
    objects += maker.host(list(sources.find_sources(plan, contents.host_sources, generated)), contents)
    single = list(sources.find_sources(plan, contents.sources, generated))
    objects += maker.single_source(single, contents)
    if not objects:
        if target.kind == "program" and not libraries:
            raise AscendError(f"'{target.name}' has no sources", target.at, "Add 'sources' or 'host_sources'.")
        # No kernel may be left for this SoC. That makes an empty library, so that its users still link.
        add_write_step(plan, "placeholder", {f"{plan.gen}/empty.cpp": "// This library has nothing for this SoC.\n"})
        objects.append(maker.generated(f"{plan.gen}/empty.cpp"))
    for kind, output in linked_files(target, plan.layout).items():
        if kind == "static":
            _archive(plan, output, objects)
        else:
            linking.link(plan, kind, output, objects, contents, settings, libraries, own, theirs)


def _present(plan: Plan, words: tuple[Located, ...], kind: str) -> list[Target]:
    names = dict.fromkeys(name for word in words for name in plan.project.resolve(word, kind))
    return [target for target in map(plan.project.target, names) if plan.config.builds(target)]


def _dependencies(plan: Plan, contents: TargetKeys, chain: tuple[str, ...]) -> list[Dependency]:
    """Return the libraries that a target links, each ahead of those that it needs itself."""
    found: dict[str, Dependency] = {}
    for target in _present(plan, contents.libraries, "library"):
        if target.name in chain:
            cycle = " -> ".join((*chain, target.name))
            raise AscendError(f"libraries depend on each other: {cycle}", target.at, "Remove one of these links.")
        files = linked_files(target, plan.layout)
        if not (file := files.get("shared") or files.get("static")):
            fix = "Move what is shared into a shared or static library."
            raise AscendError(f"'{chain[-1]}' cannot link the Python module '{target.name}'", plan.target.at, fix)
        layers = active_layers(target, plan.config)
        library = Dependency(target, file, merge(TargetKeys, layers), merge(Settings, layers))
        for each in (library, *_dependencies(plan, library.contents, (*chain, target.name))):
            found.pop(each.target.name, None)
            found[each.target.name] = each
    return list(found.values())


def _header_writers(plan: Plan, kernels: list[Target], libraries: list[Dependency]) -> set[str]:
    """Return the targets that write headers which this one's sources may include."""
    theirs = [kernel for library in libraries for kernel in _present(plan, library.contents.kernels, "kernel")]
    return {target.name for target in (*kernels, *theirs, *(library.target for library in libraries))}


def _uses(plan: Plan, words: tuple[Located, ...], wants_pybind11: bool = False) -> list[OutsidePackage]:
    if not words and not wants_pybind11:
        return []
    known = plan.config.workspace.package_definitions()
    named = outside_packages.with_needs(words, known)
    # torch brings a pybind11 of its own, and a module must use the same one.
    if wants_pybind11 and not {"torch", "pybind11"} & {word.text for word in named}:
        named.append(Located("pybind11", plan.target.at))
    found = []
    for word in named:
        try:
            found.append(plan.package(word.text))
        except AscendError as error:
            raise AscendError(error.message, word.at, error.fix) from None
    return list(filter(None, found))


def _abi(plan: Plan, packages: list[OutsidePackage]) -> str:
    wanted = {use.abi: use for use in packages if use.abi}
    if len(wanted) > 1:
        message = " but ".join(f"'{use.name}' ({use.root}) has C++ ABI {abi}" for abi, use in wanted.items())
        raise AscendError(message, plan.target.at, "Use builds of them that agree on _GLIBCXX_USE_CXX11_ABI.")
    return next(iter(wanted), "")


def _launchers(plan: Plan, maker: Objects, kernels: list[Target]) -> list[str]:
    if kernels and backend_for(plan.config).uses_cpu_debugger():
        fix = "Use soc=host, or run_mode=sim. The toolkit's CPU debugger takes single-source files only."
        raise AscendError(
            f"'{plan.target.name}' embeds device images, which run_mode=cpu cannot run", plan.target.at, fix
        )
    objects = []
    owners: dict[str, Target] = {}
    for kernel in kernels:
        image, description = plan.config.products(kernel)
        suffix = launcher_suffix(kernel)
        names = []
        if not plan.is_provisional:
            names = launchers.names(kernel_json.read(plan.tracker.read(description) or b"", description), suffix)
        for name in names:
            if (other := owners.setdefault(name, kernel)) is not kernel:
                places = f"in '{other.name}' ({other.at}) and in '{kernel.name}'"
                raise AscendError(
                    f"'{plan.target.name}' has the entry '{name}' twice: {places}",
                    kernel.at,
                    "Rename one of the entries.",
                )
        source = f"{plan.gen}/{kernel.name}.launcher.cpp"
        label = f"{plan.target.display_name} {kernel.name}"
        plan.add(
            Step(
                Embed(suffix),
                plan.target.name,
                label,
                (source,),
                (image, description),
                cacheable=False,
            )
        )
        objects.append(maker.generated(source, f"-I{NATIVE}/launch"))
    return objects


def _acl_options(plan: Plan, maker: Objects, contents: TargetKeys) -> list[str]:
    if contents.acl_options is None:
        return []
    name = plan.target.name
    header, source = f"{plan.layout.include}/{name}{ACL_OPTIONS_SUFFIX}", f"{plan.gen}/acl_options.cpp"
    texts = acl_options.files(name, {**plan.toolchain.acl_options, **contents.acl_options})
    add_write_step(plan, "ACL options", dict(zip((header, source), texts, strict=True)))
    maker.headers.append(header)
    return [maker.generated(source)]


def _archive(plan: Plan, output: str, objects: list[str]) -> None:
    made = command_lines.commands(plan, "archive", {"objects": objects, "output": output})
    label = plan.config.roots.shown(output)
    plan.add(Step(Archive(), plan.target.name, label, (output,), tuple(objects), commands=made))
