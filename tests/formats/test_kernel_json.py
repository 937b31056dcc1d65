"""The kernel JSON: released files, the vendor's keys, and round trips through the writer and the reader."""

import json
import random
from pathlib import Path
from typing import NamedTuple

import pytest

from scons_ascend.errors import AscendError
from scons_ascend.formats import kernel_json, kernel_json_writer
from scons_ascend.formats.kernel_json import BuildFacts, JsonEntry, JsonParameter

RELEASED = Path(__file__).parents[1] / "data/released/kernel_json"
SAMPLES = ["plain", "mixed", "keyed", "wrapped", "unsized", "templated", "single_core", "host"]


class KernelType(NamedTuple):
    name: str
    cores: tuple
    ratio: tuple
    magic: str
    core_type: str
    suffixes: dict


MIX_SUFFIXES = {"cube": "_mix_aic", "vec": "_mix_aiv"}
KERNEL_TYPES = [
    KernelType("aicore", ("aicore",), (1, 0), "RT_DEV_BINARY_MAGIC_ELF", "AiCore", {}),
    KernelType("aiv_only", ("vec",), (0, 1), "RT_DEV_BINARY_MAGIC_ELF_AIVEC", "VectorCore", {}),
    KernelType("aic_only", ("cube",), (1, 0), "RT_DEV_BINARY_MAGIC_ELF_AICUBE", "AiCore", {}),
    KernelType("mix_aic_1_1", ("cube", "vec"), (1, 1), "RT_DEV_BINARY_MAGIC_ELF", "MIX", MIX_SUFFIXES),
    KernelType("mix_aic_1_2", ("cube", "vec"), (1, 2), "RT_DEV_BINARY_MAGIC_ELF", "MIX", MIX_SUFFIXES),
]


def released_text(sample):
    return (RELEASED / f"{sample}.json").read_bytes().decode("ascii")


def released(sample):
    return kernel_json.read(released_text(sample), sample)


def types_of(entries):
    by_name = {kernel_type.name: kernel_type for kernel_type in KERNEL_TYPES}
    return [by_name[entry.type] for entry in entries]


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_released_file_is_written_back_byte_for_byte(sample):
    text = released_text(sample)
    assert kernel_json_writer.write(released(sample)) == text
    assert kernel_json_writer.write_compact(released(sample)) == json.dumps(json.loads(text), separators=(",", ":"))


@pytest.mark.parametrize("sample", SAMPLES)
def test_the_vendors_keys_and_the_offsets_are_derived_as_in_a_released_file(sample):
    kernel = released(sample)
    entries = []
    for entry in kernel.entries:
        if entry.parameters is not None:
            unplaced = [parameter._replace(offset=None) for parameter in entry.parameters]
            entry = entry._replace(parameters=kernel_json.with_offsets(unplaced))
        entries.append(entry)
    path = f"kernels/{kernel.image_stem}{kernel.image_suffix}"
    derived = kernel_json_writer.describe_image(path, b"abc", kernel.build, entries, types_of(entries))
    assert derived == kernel._replace(sha256="ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")


def test_the_records_hold_what_a_released_file_says():
    kernel = released("wrapped")
    assert (kernel.name, kernel.image_suffix, kernel.type) == ("wrapped", ".o", "mix_aic_1_1")
    assert (kernel.build.soc, kernel.build.device) == ("ascend910b1", True)
    assert kernel.build.defines == {"ASCENDC_DUMP": "1"}
    (entry,) = kernel.entries
    assert entry.symbols == {"cube": "wrapped_mix_aic", "vec": "wrapped_mix_aiv"}
    assert entry.parameters[0] == JsonParameter("scons_ascend_ffts", "__gm__ uint8_t*", "pointer", 8, 8, 0, "ffts")
    assert entry.parameters[-1] == JsonParameter("tiling", "Tiling", "struct", size=16, align=8, offset=24)
    assert [parameter.name for parameter in entry.caller_parameters()] == ["x", "flag", "tiling"]
    assert [entry.tiling_key for entry in released("keyed").entries] == [1, 2, 2**64 - 1]
    assert released("templated").entries[0].parameters is None


def test_offsets_are_unknown_after_an_unknown_size():
    known = JsonParameter(size=1, align=1)
    placed = kernel_json.with_offsets([known, known, JsonParameter(), known])
    assert [parameter.offset for parameter in placed] == [0, 4, None, None]


def test_a_wrong_value_is_refused_only_where_a_launch_depends_on_it():
    top = json.loads(released_text("plain"))
    top.update(coreType=1, taskRation=[], intercoreSync="yes", kernelList=[None], blockDim=None)
    entry = top["scons_ascend"]["entries"][0]
    entry.update(type=5, type_from=[], ratio=None)
    assert kernel_json.read(json.dumps(top), "k.json").entries[0].ratio == (0, 1)

    entry["tiling_key"] = True
    with pytest.raises(AscendError, match=r"k\.json: error: .*'tiling_key' has the wrong type"):
        kernel_json.read(json.dumps(top), "k.json")


def random_text(rng):
    return "".join(rng.choices('ab_9 "\\\n半😀', k=rng.randint(1, 6)))


def random_parameter(rng):
    size = rng.choice([None, 1, 2, 4, 8, 8, 24])
    return JsonParameter(
        name=random_text(rng),
        type=random_text(rng),
        kind=rng.choice(["pointer", "int", "uint", "float", "bool", "struct", "unknown"]),
        size=size,
        align=size and min(size, 8),
        supplied=rng.choice([None, None, "ffts", "ffts_pointer", "dump"]),
    )


def random_entry(rng):
    kernel_type = rng.choice(KERNEL_TYPES)
    parameters = kernel_json.with_offsets(random_parameter(rng) for _ in range(rng.randint(0, 5)))
    return JsonEntry(
        name=random_text(rng),
        function=random_text(rng),
        tiling_key=rng.choice([None, 0, 7, 2**64 - 1]),
        type=kernel_type.name,
        type_from=rng.choice([None, "manifest", "macro"]),
        parameters=rng.choice([None, parameters, parameters]),
        ratio=kernel_type.ratio,
        symbols={core: random_text(rng) for core in kernel_type.cores},
    )


def random_kernel(rng):
    build = BuildFacts(
        soc=random_text(rng),
        device=rng.choice([True, False]),
        runs_on=(random_text(rng), random_text(rng)),
        defines={random_text(rng): rng.choice([None, "", random_text(rng)]) for _ in range(rng.randint(0, 3))},
        sanitize=rng.choice([True, False]),
    )
    entries = [random_entry(rng) for _ in range(rng.randint(1, 3))]
    return kernel_json_writer.describe_image(
        f"{random_text(rng)}.o", rng.randbytes(8), build, entries, types_of(entries)
    )


def test_whatever_is_written_is_read_back():
    rng = random.Random(1)
    for _ in range(300):
        kernel = random_kernel(rng)
        assert kernel_json.read(kernel_json_writer.write(kernel).encode("ascii"), "k.json") == kernel
        assert kernel_json.read(kernel_json_writer.write_compact(kernel), "k.json") == kernel
