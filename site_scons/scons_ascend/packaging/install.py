"""scons install: the public outputs under a prefix, with a CMake package for each library."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.files.io import digest_of, files_below
from scons_ascend.model import Target
from scons_ascend.packaging.build_facts import build_facts
from scons_ascend.packaging.cmake import package_file
from scons_ascend.packaging.delivery import Delivery, Destination, Written, read_json, read_written, write_written
from scons_ascend.rules.registry import KINDS
from scons_ascend.workspace.configuration import Configuration

#: Lists what was built for which SoC. The path is relative to the prefix.
INDEX = "share/scons-ascend/socs.json"
#: Lists what was written under the prefix, by any project and from any build folder.
_LISTING = "share/scons-ascend/installed.json"


class FileCounts(NamedTuple):
    #: The files that were missing or different.
    copied: int
    total: int


def install(configs: Sequence[Configuration], prefix: str) -> FileCounts:
    delivery = _delivery_of(configs)
    destination = Destination(prefix, _LISTING)
    # Several projects may share a prefix, so only the build folder can tell which files came from this one.
    own_listing = _own_listing(configs, prefix)
    last_install = read_written(own_listing)
    for name, digests in last_install.items():
        destination.written.setdefault(name, digests)
    try:
        earlier_names = [*last_install, *_adopt_old_install(destination, delivery, own_listing)]
        # If this run is killed, the next must know of the files of both.
        both: Written = {name: last_install.get(name, []) for name in (*earlier_names, *delivery.contents)}
        copied = destination.update(delivery, earlier_names, lambda: write_written(own_listing, both))
        own_files = {name: destination.written[name] for name in delivery.contents if name in destination.written}
        write_written(own_listing, own_files)
    except OSError as error:
        message = f"cannot install {error.filename2 or error.filename or prefix}: {error.strerror}"
        raise AscendError(message, fix="Choose another prefix=.") from None
    return FileCounts(copied=copied, total=len(delivery.contents))


def _delivery_of(configs: Sequence[Configuration]) -> Delivery:
    """Several SoCs get a folder each."""
    delivery = Delivery()
    index = []
    merged_targets = _add_merged_files(delivery, configs)
    for config in configs:
        folder = config.soc.name if len(configs) > 1 else ""
        _add_configuration(delivery, config, folder, merged_targets[config.soc.name])
        sources = [content.source for content in delivery.contents.values()]
        index.append(build_facts(config, folder, filter(config.layout.holds, sources)))
    delivery.add_text(INDEX, json.dumps(index, indent=2) + "\n")
    return delivery


def _add_merged_files(delivery: Delivery, configs: Sequence[Configuration]) -> dict[str, set[str]]:
    """Add what several SoCs install together. Return, for each SoC, the targets that this takes care of."""
    merged_targets: dict[str, set[str]] = {config.soc.name: set() for config in configs}
    for target in configs[0].workspace.project.targets():
        building = [config for config in configs if config.builds(target)]
        merged = KINDS[target.kind].merged_installed_files(target, building)
        for name, path in merged.files.items():
            delivery.add_copy(name, path)
        for soc in merged.socs:
            merged_targets[soc].add(target.name)
    return merged_targets


def _add_configuration(delivery: Delivery, config: Configuration, folder: str, merged_targets: set[str]) -> None:
    for target in config.workspace.project.targets():
        if not config.builds(target) or target.name in merged_targets:
            continue
        for name, path in KINDS[target.kind].installed_files(target, config):
            delivery.add_copy(os.path.join(folder, name), path)
        _repeat_link_warnings(config, target)
        if text := package_file(config, target):
            name = f"lib/cmake/{target.name}/{target.name}Config.cmake"
            delivery.add_text(os.path.join(folder, name), text)
    for name, path in files_below(config.layout.include, "include").items():
        delivery.add_copy(os.path.join(folder, name), path)


def _repeat_link_warnings(config: Configuration, target: Target) -> None:
    for product in config.products(target):
        note = Path(config.layout.link_warning(target.name, product))
        if note.is_file() and (warning := note.read_text("utf-8", "replace").strip()):
            config.workspace.notify(warning)


def _own_listing(configs: Sequence[Configuration], prefix: str) -> str:
    """Return the file that lists the last install of these configurations to this prefix."""
    key = digest_of(prefix, [config.layout.root for config in configs])[:16]
    return configs[0].workspace.layout.install_listing(key)


def _adopt_old_install(destination: Destination, delivery: Delivery, own_listing: str) -> list[str]:
    """Take over what a release that kept no digests has installed. Return the names that may be removed.

    Such a release left the time of each file in the build folder. If that is gone, only its index shows its work.
    """
    times = read_json(own_listing)
    if not isinstance(times, dict) or not isinstance(times.get(INDEX), int):
        if os.path.exists(destination.path(INDEX)) and not os.path.lexists(destination.listing):
            destination.adopt(delivery.contents)
        return []
    names = []
    for name, modified_at in times.items():
        path = destination.path(name)
        # The list also has the files that were found equal and never copied, and a header among them may be a source.
        may_be_a_source = "include" in name.split("/") and name not in delivery.contents
        if not may_be_a_source and os.path.isfile(path) and os.stat(path).st_mtime_ns == modified_at:
            names.append(name)
    destination.adopt(names)
    return names
