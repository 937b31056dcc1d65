"""The public files of a kernel."""

from typing import NamedTuple

from scons_ascend.manifest.project import each_file
from scons_ascend.model import Target
from scons_ascend.workspace.configuration import Configuration

LAUNCH_HEADER_PREFIX = "aclrtlaunch_"


class ImageFiles(NamedTuple):
    """The products of a kernel or an AicoreLink."""

    image: str
    json: str


def image_files(target: Target, config: Configuration) -> ImageFiles:
    return ImageFiles(*config.products(target))


def embedded_kernels(config: Configuration) -> set[str]:
    """Return the kernels that any library or program embeds. These get launch headers."""
    return config.named_under("kernels")


def launcher_suffix(kernel: Target) -> str:
    """Return what tells a variant's launchers from those of the other variants. For add.fp16 it is _fp16."""
    _, *variant_values = kernel.name.split(".")
    if each_file(kernel):
        # Each file has entries of its own, so its name is not needed to tell them apart.
        variant_values = variant_values[1:]
    return "".join(f"_{value}" for value in variant_values)
