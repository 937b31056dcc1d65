"""The compiler passes of a kernel: one for each source, tiling key and core."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from scons_ascend.config.setup import SUPPORT
from scons_ascend.errors import AscendError
from scons_ascend.model import KernelType, Layer, Step
from scons_ascend.plan import commands, guards, parts, signatures, sources, survey, wrapper
from scons_ascend.plan.parts import Part
from scons_ascend.plan.plan import Plan
from scons_ascend.plan.settings import Contents, Settings, active_layers, merge, with_core
from scons_ascend.plan.skim import Skim, skim
from scons_ascend.plan.survey import Survey


class Pass(NamedTuple):
    part: Part
    core: str
    output: str


class Passes:
    """Works out a kernel's parts, which adds any scans to the plan. ``compile`` then adds the passes."""

    def __init__(self, plan: Plan, embedded: bool = False) -> None:
        self.plan = plan
        self.layers = active_layers(plan.target, plan.setup)
        self.contents = merge(Contents, self.layers)
        self.given = parts.kernel_type(plan, *self.contents.type) if self.contents.type else None
        generated = tuple(sources.needed_folders(plan, self.contents.needs, self.contents.sources))
        self._needs_layer = [Layer("needs", plan.target.at, {"include_dirs": generated})] if generated else []
        self.layers += self._needs_layer
        self.sources = list(sources.find_sources(plan, self.contents.sources, generated))
        if not self.sources:
            raise AscendError(f"'{plan.target.name}' has no sources", plan.target.at, "Add 'sources: [file.cpp]'.")
        self.settings = merge(Settings, self.layers)
        self._embedded = embedded
        self._any_core = self._any_core_settings("")
        self._macros = {
            *self._any_core.defines,
            *(d.partition("=")[0] for d in commands.values_after(self._any_core.flags, "-D")),
        }
        skims = self._skim()
        plain = {source: found.plain for source, found in skims.items() if found.plain}
        names = [entry.name for found in plain.values() for entry in found.entries]
        #: Whether the surveys are the preprocessor's, and so exact.
        self.scanned = len(plain) < len(skims) or len(set(names)) < len(names) or embedded or self._must_wrap()
        self.scanned |= not self.given and not self.contents.implied_type
        self.surveys = self._scan() if self.scanned else plain
        self.parts = parts.split(plan, self.contents, self.surveys)
        self.wrapped = self._must_wrap() or (self.contents.wrapper is not False and self._should_wrap())
        if self.wrapped and not plan.waiting and not any(part.entries for part in self.parts):
            fix = "An entry is a '__global__' function that is no template. Check the #if lines around it."
            raise AscendError(f"'{plan.target.name}' has no entry in {', '.join(self.sources)}", plan.target.at, fix)
        guards.check(plan, skims, self.parts, self.scanned)

    def pass_settings(self, source: str, core: str) -> tuple[list[Layer], Settings]:
        # A core that has both units takes the settings of the one that the kernel was written for.
        wanted = self.contents.type.text if self.contents.type else ""
        unit = core if core in ("cube", "vec") else {"aiv_only": "vec", "aic_only": "cube"}.get(wanted)
        layers = [*active_layers(self.plan.target, self.plan.setup, source), *self._needs_layer]
        layers = with_core(layers, [unit] if unit else [])
        return layers, self.settings if len(layers) == len(self.layers) else merge(Settings, layers)

    def needs(self, part: Part) -> wrapper.Needs:
        if not self.wrapped:
            return wrapper.Needs()
        return wrapper.Needs(
            ffts=self._uses_ffts(part),
            dump=self._any_core.dump,
            workspace=("HAVE_WORKSPACE" in self._macros) * (1 + ("HAVE_TILING" in self._macros)),
        )

    def all_passes(self) -> list[Pass]:
        found: dict[tuple[str, int | None, str, str], Pass] = {}
        for part in self.parts:
            several = sum((other.source, other.key) == (part.source, part.key) for other in self.parts) > 1
            for core in part.type.cores:
                tag = part.type.name if several and part.entries else ""
                name = ".".join(
                    str(word) for word in (self.plan.stem(part.source), part.key, tag, core) if word not in (None, "")
                )
                found.setdefault((part.source, part.key, tag, core), Pass(part, core, f"{self.plan.obj}/{name}.o"))
        return list(found.values())

    def compile(self, passes: Sequence[Pass]) -> None:
        texts: dict[str, str] = {}
        files = [self._files(one, texts) for one in passes]
        if texts:
            self.plan.write("wrapper", texts)
        for one, (*before, main) in zip(passes, files, strict=True):
            self._add("compile", "compile", one, one.output, before, main)
            if self.plan.setup.workspace.variables.intermediates:
                self._add("preprocess", "preprocess", one, one.output.removesuffix(".o") + ".ii", before, main)

    def _add(self, kind: str, job: str, one: Pass, output: str, before: list[str], main: str) -> None:
        plan, part = self.plan, one.part
        layers, settings = self.pass_settings(part.source, one.core)
        tool, arch = commands.tool_for(plan, job), plan.toolchain.cores[one.core].arch
        commands.check_arch(plan, layers, settings, [arch])
        flags = commands.device_flags(plan, settings, one.core, part.type, "0" if part.key is None else f"{part.key}UL")
        flags += [word for path in before for word in ("-include", path)]
        depfile = f"{output}.d"
        values = {"source": commands.as_argument(main), "output": output, "depfile": depfile, "arch": arch}
        key = "" if part.key is None else f", key {part.key}"
        step = Step(
            kind,
            plan.target.name,
            f"{plan.target.name} ({one.core}{key}) {plan.setup.roots.shown(part.source)}",
            (output,),
            inputs=(*before, main, *commands.named_files(plan, settings.flags)),
            commands=commands.commands(plan, job, {**values, "opt_level": settings.opt_level, "flags": flags}),
            after=tuple(plan.foreign),
            temps=(depfile,),
            source=part.source,
            view=one.core,
            search=commands.search_path(plan, tool, flags),
            detail={name: commands.option(plan, tool, name) for name in ("colour", "retry")},
            # The log is written where the user says, so a cached result would come without it.
            cacheable=not (settings.auto_sync and settings.auto_sync_log),
        )
        plan.add(step)

    def _files(self, one: Pass, texts: dict[str, str]) -> list[str]:
        """Return the files that make up a pass, in order, and add the generated ones to ``texts``."""
        plan, part = self.plan, one.part
        if not self.wrapped or not (part.entries or plan.waiting):
            return [part.source]
        stem = f"{plan.gen}/{one.output.rpartition('/')[2].removesuffix('.o')}"
        before = (
            [] if all(signatures.is_known(p) for e in part.entries for p in e.parameters) else [f"{SUPPORT}/layout.h"]
        )
        if plan.toolchain.device:
            before.append(f"{stem}.h")
            texts[before[-1]] = wrapper.opening(list(self.surveys[part.source].entries), part.key)
        add_suffix = not commands.compiler_adds_suffix(plan, part.type)
        texts[f"{stem}.cpp"] = wrapper.closing(plan.toolchain, part, one.core, self.needs(part), add_suffix)
        return [*before, part.source, f"{stem}.cpp"]

    def _must_wrap(self) -> bool:
        """The reasons for a wrapper that are known before any source is read."""
        if not self.plan.toolchain.device or self.contents.tiling_keys or self.contents.wrapper:
            return True
        if self.given and self._names_halves(self.given):
            return True
        return self.contents.wrapper is None and (self._any_core.dump or "HAVE_WORKSPACE" in self._macros)

    def _should_wrap(self) -> bool:
        entries = [entry for part in self.parts for entry in part.entries]
        return (
            self.scanned
            and bool(entries)
            and (
                len({part.type.name for part in self.parts}) > 1
                or any(self._names_halves(part.type) for part in self.parts)
                or any(
                    self._uses_ffts(p) and (self._embedded or self.surveys[p.source].synchronises) for p in self.parts
                )
                or (self._embedded and not all(signatures.is_known(p) for entry in entries for p in entry.parameters))
                or (self._embedded and any(part.type.suffixes for part in self.parts))
            )
        )

    def _names_halves(self, kind: KernelType) -> bool:
        return len(kind.cores) > 1 and not commands.compiler_adds_suffix(self.plan, kind)

    def _uses_ffts(self, part: Part) -> bool:
        takes_care = self.surveys[part.source].sets_ffts
        return part.type.cross_core and "ffts" in self.plan.toolchain.wrapper and not takes_care

    def _any_core_settings(self, source: str) -> Settings:
        layers = [*active_layers(self.plan.target, self.plan.setup, source), *self._needs_layer]
        return merge(Settings, with_core(layers, ("cube", "vec")))

    def _skim(self) -> dict[str, Skim]:
        plan = self.plan
        tool = commands.tool_for(plan, "compile")._replace(system_dirs=())
        skims = {}
        for source in self.sources:
            settings = self._any_core_settings(source)
            words = [*commands.define_flags(settings.defines), *settings.flags, *settings.device_flags]
            folders = [f"-I{folder}" for folder in commands.include_dirs(plan, settings)]
            skims[source] = skim(source, commands.search_path(plan, tool, folders + words), words, plan.memory)
        sources.wait_for_headers(plan, skims.values())
        return skims

    def _scan(self) -> Mapping[str, Survey]:
        outputs = {source: self._add_scan(source) for source in self.sources}
        self.plan.wait(outputs.values())
        found = {}
        for source, output in outputs.items():
            try:
                found[source] = survey.from_json(self.plan.memory.read(output) or b"", self.plan.setup.roots.shown)
            except (ValueError, TypeError):
                # The scan has yet to run, so the plan is a forecast.
                found[source] = Survey()
        return found

    def _add_scan(self, source: str) -> str:
        plan = self.plan
        stem = f"{plan.obj}/{plan.stem(source)}"
        tool = commands.tool_for(plan, "preprocess")
        # With no type given, the vector core's view comes first: most kernels need no other.
        cores = (
            self.given.cores if self.given else sorted(plan.toolchain.cores, key=lambda c: (c != "vec", c != "cube"))
        )
        if not self.given and "cube" not in plan.toolchain.cores:
            cores = list(plan.toolchain.cores)
        views: list[Any] = []
        searches: dict[tuple[str, ...], None] = {}
        for core in cores:
            settings = self.pass_settings(source, core)[1]
            flags = [*commands.device_flags(plan, settings, core, self.given, None), "-include", f"{SUPPORT}/scan.h"]
            values = {
                "source": commands.as_argument(source),
                "output": f"{stem}.{core}.ii",
                "depfile": f"{stem}.{core}.d",
            }
            values |= {"arch": plan.toolchain.cores[core].arch, "opt_level": settings.opt_level}
            views += commands.commands(plan, "preprocess", {**values, "flags": flags})
            searches[commands.search_path(plan, tool, flags)] = None
        types = {} if self.given else {name: kind.cores for name, kind in plan.toolchain.types.items()}
        step = Step(
            "scan",
            plan.target.name,
            f"{plan.target.name} {plan.setup.roots.shown(source)}",
            (f"{stem}.json",),
            inputs=(source, *commands.named_files(plan, self._any_core.flags)),
            after=tuple(plan.foreign),
            commands=tuple(views),
            temps=tuple(f"{stem}.{core}{suffix}" for core in cores for suffix in (".ii", ".d")),
            search=tuple(folder for search in searches for folder in search),
            detail={"cores": cores, "types": types},
        )
        return plan.add(step).outputs[0]
