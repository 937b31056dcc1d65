"""One tree for the SoCs of an install. Their binaries lie apart, but they have to share the host libraries."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from scons_ascend.engine.output_folders import written_files
from scons_ascend.engine.target_kind import MergedFiles
from scons_ascend.errors import AscendError
from scons_ascend.files.ownership import content_digest
from scons_ascend.manifest.project import MEMBERS_KEY
from scons_ascend.model import Target
from scons_ascend.rules.operator.contribution import Contribution, contribution_file
from scons_ascend.workspace.configuration import Configuration

_FIX = "With 'merge_socs: false', each SoC gets a tree of its own. A wheel then picks the right one."


def tree_files(package: Target, config: Configuration) -> dict[str, str]:
    return written_files(config, package.name, config.layout.package(package.name), f"vendors/{package.name}")


def merged_trees(package: Target, configs: Sequence[Configuration]) -> MergedFiles:
    npus = [config for config in configs if config.toolchain.builds_for_npu]
    if len(npus) < 2 or not package.get("merge_socs", True):
        return MergedFiles()
    widest = _config_with_all_host_code(package, npus)
    files = tree_files(package, widest)
    for config in npus:
        for name, path in tree_files(package, config).items():
            first = files.setdefault(name, path)
            if not name.endswith(".so") and content_digest(first) != content_digest(path):
                message = f"the SoCs cannot share one tree of '{package.name}', because their {name} differs"
                raise AscendError(message, package.at, _FIX)
    return MergedFiles(files, socs=[config.soc.name for config in npus])


def _config_with_all_host_code(package: Target, configs: Sequence[Configuration]) -> Configuration:
    """Return the SoC whose libraries have every object that those of the others have."""
    objects = {config: _object_digests(package, config) for config in configs}
    widest = max(configs, key=lambda config: len(objects[config]))
    for config in configs:
        for digest, member in objects[config].items():
            if digest not in objects[widest]:
                message = (
                    f"the SoCs cannot share one tree of '{package.name}': "
                    f"'{member}' has host code for {config.soc.spelling} that {widest.soc.spelling} lacks"
                )
                raise AscendError(message, package.at, _FIX)
    return widest


def _object_digests(package: Target, config: Configuration) -> dict[str | None, str]:
    """Return the digest of each host object, with the target that it belongs to."""
    digests = {}
    for member in package.get(MEMBERS_KEY):
        contribution = Contribution(**json.loads(Path(contribution_file(config.layout, member.text)).read_bytes()))
        for objects in contribution.objects.values():
            digests.update({content_digest(path): member.text for path in objects})
    return digests
