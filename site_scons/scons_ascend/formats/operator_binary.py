"""The JSON beside each binary of an operator. A binary is the image for one combination of dtypes and formats."""

from pathlib import Path
from typing import NamedTuple

from scons_ascend.formats import package_json
from scons_ascend.formats.package_json import JsonValue

#: A binary may have a twin that is not linked, for fusing into a super kernel. Its name has this ending.
TWIN_SUFFIX = "_relocatable"


class BinaryTensor(NamedTuple):
    name: str
    dtype: str
    format: str


class BinaryEntry(NamedTuple):
    #: In the image, the halves of a mixed entry add `_mix_aic` and `_mix_aiv` to this name.
    name: str
    tiling_key: int | None


class Binary(NamedTuple):
    json_file: Path
    image_file: Path
    sha256: str
    #: "AiCore", "VectorCore" or "MIX".
    core_type: str
    inputs: tuple[BinaryTensor, ...]
    outputs: tuple[BinaryTensor, ...]
    entries: tuple[BinaryEntry, ...]

    @property
    def name(self) -> str:
        return self.json_file.stem

    @property
    def is_twin(self) -> bool:
        return self.name.endswith(TWIN_SUFFIX)


def read(file: Path) -> Binary:
    top = package_json.read(file)
    image_name = top.member("binFileName").required(str) + top.member("binFileSuffix").required(str)
    signature = top.member("supportInfo")
    return Binary(
        json_file=file,
        image_file=file.parent / image_name,
        sha256=top.member("sha256").required(str),
        core_type=top.member("coreType").required(str),
        inputs=_tensors(signature.member("inputs")),
        outputs=_tensors(signature.member("outputs")),
        entries=_entries(top),
    )


def _tensors(listing: JsonValue) -> tuple[BinaryTensor, ...]:
    if not listing.present:
        return ()
    tensors = []
    for parameter in listing.elements():
        # A parameter that takes a list of tensors is a list here too, and its first item stands for all.
        candidates = parameter.elements() if isinstance(parameter.data, list) else [parameter]
        if candidates and candidates[0].present:
            tensors.append(_tensor(candidates[0]))
    return tuple(tensors)


def _tensor(tensor: JsonValue) -> BinaryTensor:
    return BinaryTensor(
        name=tensor.member("name").required(str),
        dtype=tensor.member("dtype").required(str),
        format=tensor.member("format").required(str),
    )


def _entries(top: JsonValue) -> tuple[BinaryEntry, ...]:
    listing = top.member("kernelList")
    if not listing.present:
        return (BinaryEntry(top.member("kernelName").required(str), tiling_key=None),)
    return tuple(_entry(entry) for entry in listing.elements())


def _entry(entry: JsonValue) -> BinaryEntry:
    """Only an entry with a kernel type of its own states its key. The others have it at the end of their names."""
    name = entry.member("kernelName").required(str)
    tiling_key = entry.member("tilingKey").optional(int)
    ending = name.rpartition("_")[2]
    if tiling_key is None and ending.isdecimal():
        tiling_key = int(ending)
    return BinaryEntry(name, tiling_key)
