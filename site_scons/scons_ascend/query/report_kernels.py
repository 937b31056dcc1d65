"""What the report says about kernels: their images as they lie on the disk, and the build's checks."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.formats import elf, kernel_json, memory_log, operator_package
from scons_ascend.query.graph import Graph
from scons_ascend.query.graph_nodes import TargetJson, target_node
from scons_ascend.query.last_build import CheckResult
from scons_ascend.rules.kernel.kind import AicoreLink, Kernel
from scons_ascend.rules.operator.kind import Package
from scons_ascend.workspace.layout import OutputLayout


class _Images(NamedTuple):
    """The images of one target. The fields are keys that --json prints, and None means that a fact is unknown."""

    type: str | None = None
    entries: int | None = None
    image_size: int | None = None
    stack_size: int | None = None


def kernel_rows(graph: Graph, checks: Sequence[CheckResult]) -> list[dict[str, Any]]:
    """Return a row for each kernel and operator package, and for any other target that was checked."""
    root = Path(graph.plan["root"])
    check_of = {target_node(check.target, check.soc): check for check in checks}
    rows = []
    for node, target in graph.targets.items():
        images = _images_of(target, root)
        check = check_of.get(node)
        if images is None and check is None:
            continue
        row = {
            "name": node.name,
            "soc": node.soc,
            "kind": target["kind"],
            "state": target["state"],
            **(images or _Images())._asdict(),
            "check": None,
            "memory": [],
        }
        if check:
            row["check"] = "passed" if check.passed else "failed"
            row["memory"] = _memory_use(graph, node.name, node.soc)
        rows.append(row)
    return rows


def _memory_use(graph: Graph, name: str, soc: str) -> list[dict[str, Any]]:
    """Return what the target's check measured. That is nothing unless it ran on the CPU."""
    (out,) = (configuration["out"] for configuration in graph.plan["configurations"] if configuration["soc"] == soc)
    log = Path(graph.plan["root"], OutputLayout(out).check_memory_log(name))
    try:
        text = log.read_text("ascii", "replace")
    except OSError:
        return []
    return [use._asdict() for use in memory_log.highest_uses(text)]


def _images_of(target: TargetJson, root: Path) -> _Images | None:
    """Return None for a kind of target that has no images of its own."""
    products = [root / path for path in target["products"]]
    try:
        if target["kind"] in (Kernel.name, AicoreLink.name):
            return _kernel_image(*products)
        if target["kind"] == Package.name:
            return _package_images(products[0].parent)
    except (OSError, AscendError):
        # The target has not been built, or its build has failed.
        return _Images()
    return None


def _kernel_image(image_file: Path, json_file: Path) -> _Images:
    description = kernel_json.read(json_file.read_bytes(), str(json_file))
    image = image_file.read_bytes()
    return _Images(
        type=_listed(entry.type for entry in description.entries),
        entries=len(description.entries),
        image_size=len(image),
        stack_size=elf.read_image(image, str(image_file)).stack_size,
    )


def _package_images(folder: Path) -> _Images:
    """A package's binaries are taken together. The stack is the largest of theirs."""
    binaries = []
    for operator in operator_package.read(folder).operators:
        binaries += [binary for binary in operator.binaries if not binary.is_twin]
    if not binaries:
        return _Images()
    image_size = 0
    stack_size = 0
    for binary in binaries:
        image = binary.image_file.read_bytes()
        image_size += len(image)
        stack_size = max(stack_size, elf.read_image(image, str(binary.image_file)).stack_size or 0)
    return _Images(
        type=_listed(binary.core_type for binary in binaries),
        entries=sum(len(binary.entries) for binary in binaries),
        image_size=image_size,
        stack_size=stack_size or None,
    )


def _listed(types: Iterable[str]) -> str:
    return ", ".join(sorted(set(types)))
