"""The editor's schemas accept what the reader accepts, and refuse what it refuses."""

import json
import re

import jsonschema
import pytest
import yaml

from harness import CHECKOUT
from scons_ascend import AscendError
from scons_ascend.ide.schemas import schemas
from scons_ascend.manifest.keys import manifest_type
from scons_ascend.manifest.yaml_tree import read_yaml
from scons_ascend.rules.registry import KINDS
from scons_ascend.toolchain.reader import TOOLCHAIN

SCHEMAS = schemas()
READERS = {"manifest": manifest_type(KINDS.values()), "toolchain": TOOLCHAIN}


def errors(kind, text):
    data = json.loads(json.dumps(yaml.safe_load(text)))
    return [error.message for error in jsonschema.Draft7Validator(SCHEMAS[kind]).iter_errors(data)]


def kernel(text):
    return "manifest", f"kernels: {{k: {{{text}}}}}"


def test_the_schemas_are_valid_small_and_describe_their_keys():
    for schema in SCHEMAS.values():
        jsonschema.Draft7Validator.check_schema(schema)
        assert len(json.dumps(schema)) < 50_000
    assert "May be left out when the source declares it" in json.dumps(SCHEMAS["manifest"])


def test_every_shipped_and_sample_file_passes():
    files = [("toolchain", file) for file in CHECKOUT.glob("toolchains/*.yaml")]
    for pattern in ("ascend.yaml", "kernels/*/*.yaml", "examples/*/ascend.yaml"):
        files += [("manifest", file) for file in CHECKOUT.glob(pattern)]
    assert len(files) > 12
    uses = yaml.safe_load((CHECKOUT / "site_scons/scons_ascend/toolchain/outside_packages.yaml").read_text())
    assert errors("manifest", json.dumps({"uses": uses})) == []
    for kind, file in files:
        assert errors(kind, file.read_text()) == [], file


ACCEPTED = [
    ("manifest", ""),
    ("manifest", "x-shared: &s {type: aiv_only}\nkernels: {加法: {<<: *s, sources: a.cpp}}"),
    ("manifest", "libraries: {ops: {kind: [shared, Python], acl_options: true, flow: asc}}"),
    kernel("type: KERNEL_TYPE_MIX_AIC_1_2, opt_level: 3, debug: 'Yes', dump: 0, flags: -a -b, socs: "),
    kernel("defines: {A: null, 'F(x, y)': x, B: 0x80}, tensors: {x: fp16, y: {dtype: Float32, format: NZ}}"),
    kernel("defines: [A, B=1], tiling_keys: auto, when: {socs: a5, cube: {flags: [-x]}}"),
    kernel("variants: {N: [1, 2], t: {a: , b: {defines: B}}}, exclude: [{N: 1, t: [a]}]"),
    ("toolchain", "extends: c220\nsocs: [Chip]\ncores: {cube: null}\ntypes: {aic_only: aiv_only}"),
]
REFUSED = [
    ("manifest", "kernel: {}"),
    ("manifest", "[a]"),
    ("manifest", "kernels: [a]"),
    ("manifest", "kernels: {a/b: {}}"),
    ("manifest", "libraries: {ops: {kind: dynamic}}"),
    ("manifest", "generated: {g: {install: ../up}}"),
    *map(kernel, ["source: a.cpp", "type: vector", "opt_level: 4", "debug: maybe", "debug: 2", "sources: {a: b}"]),
    *map(kernel, ["defines: {-DA: 1}", "defines: {A: [1]}", "cube: {type: aiv_only}", "when: [{soc: a5}]"]),
    *map(kernel, ["tensors: {x: fp17}", "variants: {N: [a.b]}", "flags: [[a]]"]),
    *(("toolchain", text) for text in ("core: {}", "types: {vector: aiv_only}", "types: {aicore: {meta: x}}")),
]


@pytest.mark.parametrize(("kind", "text"), ACCEPTED + REFUSED)
def test_the_schema_agrees_with_the_reader(tmp_path, kind, text):
    (tmp_path / "file.yaml").write_text(text, encoding="utf-8")
    try:
        READERS[kind].read(read_yaml(str(tmp_path / "file.yaml")))
        is_read = True
    except AscendError:
        is_read = False
    assert is_read == (errors(kind, text) == []) == ((kind, text) in ACCEPTED)


def test_patterns_mean_the_same_in_javascript():
    patterns = re.findall(r'"pattern": "(.*?)"', json.dumps(SCHEMAS))
    assert patterns and [pattern for pattern in patterns if re.search(r"\\[wWdDbZA]|\(\?[aiP]", pattern)] == []
