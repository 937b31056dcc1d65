"""What an adapter calls: scan the source, generate a header and a wrapper, compile, link and describe."""

import hashlib
import json
import os

from programs import objects, system

from . import kernel_json, tiling_data, wrapper
from .commands import Compiler, join, link
from .kernel_types import groups_of, parts_of
from .opcodes import inferred_type
from .request import CompileError, write
from .scan import scan


def compile_operator(request, adapter, function, stem, flags_by_soc):
    adapter_folder = os.path.dirname(os.path.realpath(adapter))
    source = find_source(adapter_folder, stem)
    flags = []
    for soc, more_flags in flags_by_soc:
        if soc in ("", request.soc):
            flags += map(os.path.expandvars, more_flags)
    compiler = Compiler(request, adapter_folder, flags)

    kernel = scan(request, compiler, source)
    header = request.generated_path("_tiling_data.h")
    if kernel.structs:
        write(header, tiling_data.plain_header(kernel.structs))
        tiling_size = 0
    else:
        text, tiling_size = tiling_data.registered_header(request, adapter, kernel.keys)
        write(header, text)

    if not request.vector_arch:
        types = dict.fromkeys(kernel.keys, "KERNEL_TYPE_AICORE")
    elif kernel.types:
        types = kernel.types
    else:
        types = dict.fromkeys(kernel.keys, inferred_type(compiler.try_each_core(source, header, kernel.keys[0])))
    parts = parts_of(request, types)

    wrapper_path = request.generated_path("_kernel.cpp")
    parts_so_far = []
    object_paths = []
    for joined_object, group in groups_of(request, parts, is_inferred=not kernel.types).items():
        # The wrapper grows with each group, so the two halves of an inferred mix do not compile the same text.
        parts_so_far += group
        write(wrapper_path, wrapper.text(request, source, function, kernel, parts_so_far))
        compiler.compile_parts(wrapper_path, header, function, group)
        group_objects = [part.object for part in group]
        object_paths += [join(group_objects, joined_object)] if joined_object else group_objects
    image = objects.Object(system.read(link(request, object_paths)))
    tiling_size = max([tiling_size, *take_struct_sizes(image)])

    content = bytes(image.as_device({}))
    description = kernel_json.describe(request, kernel, parts, tiling_size, hashlib.sha256(content).hexdigest())
    os.makedirs(request.output, exist_ok=True)
    system.write(f"{request.output}/{request.name}.o", content)
    write(f"{request.output}/{request.name}.json", json.dumps(description, indent=4))


def find_source(adapter_folder, stem):
    """A copy beside the adapter goes before BUILD_KERNEL_SRC."""
    copy = f"{adapter_folder}/../ascendc/{stem}/{stem}.cpp"
    for path in (copy, os.environ.get("BUILD_KERNEL_SRC", "")):
        if os.path.exists(path):
            return os.path.realpath(path)
    raise CompileError(f"there is no {copy}")


def take_struct_sizes(image):
    """Return the sizes that the wrapper recorded for plain structs, and remove their sections."""
    names = image.contents(image.section_names)
    sizes = []
    for index, section in enumerate(image.sections):
        if names.startswith(b".ascendc_tiling.", section.name):
            sizes.append(int.from_bytes(image.contents(section)[:8], "little"))
            image.sections[index] = objects.Section(name=0, type=0)
    return sizes
