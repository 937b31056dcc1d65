"""A toy kind of target: a text file in capitals, made of other files."""

from dataclasses import dataclass
from pathlib import Path

from scons_ascend.engine.step import Action, Step
from scons_ascend.engine.target_kind import TargetKind
from scons_ascend.manifest.keys import FILTER_KEYS, NEEDS_KEY
from scons_ascend.manifest.schema import PATTERN, TEXT, list_of
from scons_ascend.rules.common import sources


@dataclass(frozen=True)
class Shout(Action):
    ending: str

    name = "shout"

    def run(self, job):
        text = "".join(Path(path).read_text() for path in job.step.inputs)
        job.write_text(job.step.main_output, text.upper() + self.ending)


class Banner(TargetKind):
    name = "banner"
    section = "banners"
    method = "AscendBanner"

    def keys(self):
        return {"texts": list_of(PATTERN), "ending": TEXT, **FILTER_KEYS, **NEEDS_KEY}

    def products(self, target, layout, toolchain):
        return (f"{layout.root}/banners/{target.name}.txt",)

    def plan(self, plan):
        target = plan.target
        generated = sources.needed_folders(plan, target.get("needs", ()), target.get("texts"))
        texts = tuple(sources.find_sources(plan, target.get("texts"), generated))
        plan.add(Step(Shout(target.get("ending", "")), target.name, target.name, plan.config.products(target), texts))


KINDS = [Banner()]
