"""The step that writes a package's tree."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Action, Step
from scons_ascend.errors import AscendError
from scons_ascend.files.io import files_below
from scons_ascend.formats.operator_index_writer import index_files
from scons_ascend.formats.operator_package import KERNEL_FOLDER, OPS_INFO_FOLDER
from scons_ascend.rules.operator.bundle import RESULT_MEMBERS, read_bundle
from scons_ascend.rules.operator.contribution import Contribution


@dataclass(frozen=True)
class AssembleTree(Action):
    #: The name of the SoC in the tree.
    soc: str
    #: For each path in the tree, the file to copy there.
    files: Mapping[str, str]
    #: For each path in the tree, its text.
    texts: Mapping[str, str]
    bundles: Mapping[str, str]
    binary_types: Mapping[str, str]
    ops_infos: tuple[str, ...]
    version: str

    name = "package"
    uses_our_code = True

    def run(self, job: Job) -> None:
        """The tree is made beside the step's other scratch files, and takes the old one's place when it is whole."""
        new_tree = Path(job.path(job.step.main_output)).with_name("tree")
        for name, source in self.files.items():
            shutil.copy(source, _prepared(new_tree / name))
        for bundle, folder in self.bundles.items():
            _unpack(bundle, new_tree, folder)
        for name, text in {**self.texts, **self._ops_info(), **self._indexes(new_tree)}.items():
            _prepared(new_tree / name).write_text(text, encoding="utf-8")
        job.write_text(job.step.main_output, f"custom_opp_compiler_version={self.version}\n")

        os.rmdir(job.step.output_folder)
        shutil.move(new_tree, job.step.output_folder)
        job.also_wrote = list(files_below(job.step.output_folder).values())

    def _ops_info(self) -> dict[str, str]:
        operators = {}
        for path in self.ops_infos:
            operators.update(json.loads(Path(path).read_bytes()))
        text = json.dumps(operators, sort_keys=True, indent=4, separators=(",", ":"))
        return {f"{OPS_INFO_FOLDER}/{self.soc}/aic-{self.soc}-ops-info.json": text}

    def _indexes(self, tree: Path) -> dict[str, str]:
        kernel_folder = tree / KERNEL_FOLDER
        binaries = {}
        operator_types = {}
        for file in kernel_folder.glob(f"{self.soc}/*/*.json"):
            path = str(file.relative_to(kernel_folder))
            binaries[path] = json.loads(file.read_bytes())
            operator_types[path] = self.binary_types[f"{KERNEL_FOLDER}/{path}"]
        texts = index_files(binaries, operator_types)
        return {f"{KERNEL_FOLDER}/config/{self.soc}/{name}": text for name, text in texts.items()}


def _unpack(bundle: str, tree: Path, folder: str) -> None:
    for member, data in read_bundle(bundle).items():
        if not member.startswith(RESULT_MEMBERS):
            continue
        name = f"{folder}/{os.path.basename(member)}"
        if name.endswith(".json"):
            binary = {**json.loads(data), "filePath": os.path.relpath(name, KERNEL_FOLDER)}
            data = json.dumps(binary, indent=1).encode()
        _prepared(tree / name).write_bytes(data)


def _prepared(path: Path) -> Path:
    os.makedirs(path.parent, exist_ok=True)
    return path


def add_tree_step(
    plan: Plan, contributions: Sequence[Contribution], own_files: Mapping[str, str], texts: Mapping[str, str]
) -> Step:
    """``own_files`` and ``texts`` are what the package has besides the parts of its operators."""
    files = dict(own_files)
    bundles: dict[str, str] = {}
    binary_types: dict[str, str] = {}
    for contribution in contributions:
        bundles.update(contribution.bundles)
        binary_types.update(contribution.binary_types)
        for name, source in contribution.files.items():
            if files.setdefault(name, source) != source:
                shown = plan.config.roots.shown
                message = f"{shown(files[name])} and {shown(source)} would both become {name} in the package"
                raise AscendError(message, plan.target.at, "Rename one of them.")
    action = AssembleTree(
        soc=plan.toolchain.packages[plan.config.soc.line].soc,
        files=files,
        texts=texts,
        bundles=bundles,
        binary_types=binary_types,
        ops_infos=tuple(each.ops_info for each in contributions if each.ops_info),
        version=plan.config.toolkit.version if plan.config.toolkit else "",
    )
    folder = plan.layout.package(plan.target.name)
    step = Step(
        action=action,
        owner=plan.target.name,
        label=plan.config.roots.shown(folder),
        outputs=(plan.layout.package_mark(plan.target.name),),
        inputs=tuple(dict.fromkeys((*files.values(), *bundles, *action.ops_infos))),
        output_folder=folder,
        cacheable=False,
    )
    return plan.add(step)
