"""The model of the runtime's loader, against the stand-in's ACL library and against published images."""

import ctypes
import json
import random

import pytest

import published
import standin
from elf_files import ElfSymbol, elf, record
from scons_ascend.errors import AscendError
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats import loader
from scons_ascend.formats.elf import find_images, read_image
from scons_ascend.formats.kernel_json import MAGIC_NUMBERS, padded_size
from scons_ascend.formats.loader import Task
from scons_ascend.runtime import acl
from scons_ascend.toolchain.reader import read_for_release

RELEASES = ("8.5.0", "9.0.0", "9.1.0")
GENERAL = "RT_DEV_BINARY_MAGIC_ELF"
REFUSED = "refused"


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    tracker = FileTracker(str(tmp_path_factory.mktemp("loader") / "state"), version="1")
    return {release: read_for_release([], tracker, "c220", release).loader for release in RELEASES}


def metadata(kernel_type, *ratio):
    return record(1, "I", kernel_type) + (record(3, "HH", *ratio) if ratio else b"")


def image_of(functions, spare=()):
    """`functions` has the metadata of each, or None."""
    sections = {f".ascend.meta.{name}": data for name, data in functions.items() if data}
    sections.update({f".ascend.meta.{name}": metadata(3) for name in spare})
    return elf(sections, [ElfSymbol(name) for name in functions])


def task_text(task):
    kind = "mix" if task.is_mixed else "cube" if task.ratio == (1, 0) else "vector"
    return f"{kind} {loader.ratio_text(task.ratio)}"


def predicted(data, rules, magic=GENERAL, has_split_cores=True):
    try:
        tasks = loader.load(read_image(data, "image"), magic, rules, has_split_cores).tasks
    except AscendError:
        return REFUSED
    return {name: task_text(task) for name, task in tasks.items()}


ONE_TO_ONE = {"f_mix_aic": metadata(4, 1, 1), "f_mix_aiv": metadata(4, 1, 1)}


@pytest.mark.parametrize(
    ("image", "outcomes"),
    [
        (image_of({"f_mix_aic": None, "f_mix_aiv": None}), ["mix 1:2"] * 3),
        (image_of(ONE_TO_ONE), ["mix 1:1"] * 3),
        (image_of({**ONE_TO_ONE, "helper": None}), ["mix 1:2", "mix 1:2", "mix 1:1"]),
        (image_of(ONE_TO_ONE, spare=["gone"]), [REFUSED, "mix 1:2", "mix 1:1"]),
        (image_of({"f": None, "add_64": None, "mul_064": None}), [REFUSED, "cube 1:0", "cube 1:0"]),
        (image_of({"f_mix_aiv": metadata(5, 1, 2)}), [REFUSED, REFUSED, "mix 0:1"]),
        (image_of({"f": metadata(4, 1, 2)}), [REFUSED] * 3),
        (image_of({"f": None, "f_mix_aic": None, "f_mix_aiv": None}), [REFUSED] * 3),
    ],
    ids=["bare", "recorded", "helper", "spare", "numbers", "ratio", "unmarked", "namesakes"],
)
def test_what_each_release_makes_of_an_image(rules, image, outcomes):
    results = [predicted(image, rules[release]) for release in RELEASES]
    assert [result if result == REFUSED else result["f"] for result in results] == outcomes


def test_one_kind_of_core_takes_no_ratio_before_9_1(rules):
    image = image_of({"f_mix_aic": metadata(1, 1, 1), "f_mix_aiv": metadata(1, 1, 1)})
    refusals = [predicted(image, rules[release], has_split_cores=False) == REFUSED for release in RELEASES]
    assert refusals == [True, True, False]


def random_image(rng):
    forms = [
        {"": metadata(2)},
        {"": metadata(3)},
        {"": metadata(3) + record(2, "I", 1)},
        {"": None},
        {"": metadata(5, 0, 1)},
        {"_mix_aiv": metadata(5, *rng.choice([(0, 1), (0, 1), (1, 2)]))},
        {"_mix_aic": metadata(4, 1, 0)},
        {"_mix_aic": metadata(6, 1, 2)},
        dict.fromkeys(("_mix_aic", "_mix_aiv"), metadata(4, 1, rng.choice([1, 2]))),
        dict.fromkeys(("_mix_aic", "_mix_aiv")),
    ]
    functions = {}
    for name in rng.sample(["a", "b_1", "c_1", "d_2", "e_1k", "f_mix_aic_g"], rng.randint(1, 3)):
        for suffix, data in rng.choice(forms).items():
            functions[name + suffix] = data
    # A spare record beside a function with none would make the counts agree by chance.
    has_spare = all(functions.values()) and rng.random() < 0.2
    return image_of(functions, spare=["gone"] if has_spare else [])


def started(recorder, data, magic, names):
    """Load an image with the stand-in's library, and launch each of some names."""
    library = acl.Acl(str(recorder.library))
    library.call("aclrtSetDevice", 0)
    option = acl.LoadOption(type=acl.LOAD_OPTION_MAGIC, value=(MAGIC_NUMBERS[magic],))
    options, binary, function = acl.LoadOptions(ctypes.pointer(option), 1), ctypes.c_void_p(), ctypes.c_void_p()
    try:
        library.call("aclrtBinaryLoadFromData", data, len(data), ctypes.byref(options), ctypes.byref(binary))
    except acl.AclError:
        return REFUSED
    for name in names:
        library.call("aclrtBinaryGetFunction", binary, name.encode(), ctypes.byref(function))
        library.call("aclrtLaunchKernelWithHostArgs", function, 1, None, None, bytes(8), 8, None, 0)
    return {call["name"]: call["task"] for call in recorder.calls() if "task" in call}


@pytest.mark.parametrize("release", RELEASES)
def test_the_model_and_the_stand_in_agree_on_random_images(tmp_path, rules, release):
    recorder = standin.Recorder(standin.install(tmp_path / "cann", version=release).root)
    rng = random.Random(release)
    refusals = 0
    for _ in range(300):
        data, magic = random_image(rng), rng.choice(list(MAGIC_NUMBERS))
        expected = predicted(data, rules[release], magic)
        assert started(recorder, data, magic, () if expected == REFUSED else expected) == expected
        refusals += expected == REFUSED
    assert 20 < refusals < 200


def task_in_json(described, kernel):
    """What the vendor's JSON says of one item of its kernelList."""
    ratio = kernel.get("taskRation", described.get("taskRation"))
    if kernel.get("kernelType", described["coreType"]).startswith("MIX"):
        return Task(tuple(map(int, ratio.split(":"))), is_mixed=True)
    return Task((0, 1) if described["magic"].endswith("AIVEC") else (1, 0), is_mixed=False)


@pytest.mark.installs
def test_every_published_operator_image_loads_as_its_json_says(rules):
    images = 0
    for wheel in ("vllm-ascend==0.23.0", "mx-driving==26.2.0.post2"):
        for path in published.package(wheel).glob("*/*/vendors/**/kernel/ascend*/*/*.o"):
            if path.stem.endswith("_relocatable"):
                continue
            images += 1
            image = read_image(path.read_bytes(), path.name)
            described = json.loads(path.with_suffix(".json").read_text())
            has_split_cores = "ascend310p" not in path.parts
            kernels = described.get("kernelList") or [described]
            for release in RELEASES:
                tasks = loader.load(image, described["magic"], rules[release], has_split_cores).tasks
                assert set(tasks) == {kernel["kernelName"] for kernel in kernels}, path
                if has_split_cores:
                    assert tasks == {kernel["kernelName"]: task_in_json(described, kernel) for kernel in kernels}, path
    assert images == 400


@pytest.mark.installs
def test_the_compilers_argument_sizes_follow_our_rule(rules):
    library = published.package("pto-kernels==0.1.7") / "lib64/libno_workspace_kernel.so"
    compared = 0
    for image in find_images(library.read_bytes(), library.name):
        assert loader.load(image, GENERAL, rules["9.1.0"], has_split_cores=True).tasks
        for symbol in image.symbols:
            last = symbol.parameters[-1]
            assert image.argument_sizes[symbol.name] == padded_size(last.offset + last.size)
            compared += 1
    assert compared == 37
