"""scons-ascend inspect, on small operator packages and on published ones."""

import json
import random
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest

import published
from elf_files import damaged
from harness import CHECKOUT
from operator_trees import SCALE_INFO, ScaleTree, tensor, update_json, write_json
from scons_ascend.cli.main import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def inspect(capsys):
    def run(*words):
        status = main(["inspect", *map(str, words)])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return ScaleTree(Path("vendors/my_ops"))


@pytest.fixture
def problems(tree, inspect):
    """Return each problem as the name of its file and its message. The text must report the same."""

    def find():
        as_json = inspect(tree.folder, "--json")
        as_text = inspect(tree.folder)
        found = as_json.json["problems"]
        assert as_json.status == as_text.status == (1 if found else 0)
        assert as_text.err.splitlines() == [f"{problem['file']}: error: {problem['message']}" for problem in found]
        return [(Path(problem["file"]).name, problem["message"]) for problem in found]

    return find


def test_the_text_is_that_of_the_manual(project):
    ScaleTree(project / "vendors/my_ops")
    manual = (CHECKOUT / "docs/inspecting-packages.md").read_text()
    example = re.search(r"\$ scons-ascend inspect vendors/my_ops\n(.*?)```", manual, re.DOTALL)[1]
    assert project.cli("inspect", "vendors/my_ops").text == example
    assert project.cli("inspect", ".", cwd="vendors/my_ops").text == example


def test_the_json_has_definitions_and_binaries_without_twins(tree, inspect):
    report = inspect(tree.folder, "--json").json
    assert (report["unread"], report["problems"]) == ([], [])
    (scale,) = report["operators"]
    assert (scale["type"], scale["package"]) == ("Scale", "my_ops")

    (definition,) = scale["definitions"]
    bias = {"name": "bias", "presence": "optional", "dtypes": ["float16", "float32"], "formats": ["ND", "ND"]}
    assert definition["inputs"][1] == {**bias, "depends_on_values": False}
    assert definition["attributes"] == [{"name": "factor", "presence": "optional", "type": "float", "default": "1.0"}]

    vector, mixed = scale["binaries"]
    assert (vector["name"], vector["has_relocatable_twin"]) == ("Scale_0a", True)
    assert mixed == {
        "name": "Scale_0b",
        "soc": "ascend910b",
        "image": str(tree.binaries / "Scale_0b.o"),
        "core_type": "MIX",
        "inputs": [tensor("x", "float32", "FRACTAL_NZ"), tensor("bias", "float32")],
        "outputs": [tensor("y", "float32")],
        "entries": [{"name": "Scale_0b_7", "tiling_key": 7}],
        "has_relocatable_twin": False,
    }


def test_the_vendors_folder_gives_every_package_and_soc(tree, inspect):
    ScaleTree(tree.folder, soc="ascend310p")
    ScaleTree(Path("vendors/more [ops]"))
    Path("vendors/config.ini").write_text("load_priority=my_ops\n")
    outcome = inspect("vendors", "--json")
    socs = [(op["package"], [binary["soc"] for binary in op["binaries"]]) for op in outcome.json["operators"]]
    assert socs == [("more [ops]", ["ascend910b"] * 2), ("my_ops", ["ascend310p"] * 2 + ["ascend910b"] * 2)]
    assert outcome.status == 0


def test_another_folder_is_refused(tree, inspect):
    outcome = inspect(tree.binaries)
    assert (outcome.status, outcome.out) == (2, "")
    assert outcome.err.startswith(f"{tree.binaries}: error: this folder is not an operator package\n  Name a folder")


def test_parts_that_are_not_read_are_named(tree, inspect):
    (tree.folder / "op_impl/cpu/config").mkdir(parents=True)
    assert "\n  not read: AI CPU operators, in op_impl/cpu\n" in inspect(tree.folder).out
    unread = inspect(tree.folder, "--json").json["unread"]
    assert unread == [{"folder": "vendors/my_ops/op_impl/cpu", "holds": "AI CPU operators"}]


def test_inputs_keep_their_order_and_an_operator_needs_no_binaries(tree, inspect, problems):
    inputs = {f"input{index}": {"name": f"x{index}"} for index in range(12)}
    write_json(tree.ops_info, {"Scale": SCALE_INFO, "Wide": inputs})
    lines = [f"  input x{index}: dtypes not recorded" for index in range(12)]
    assert inspect(tree.folder).out.endswith("\n".join(["Wide, for ascend910b", *lines, "  no binaries\n"]))
    assert problems() == []


def test_tensor_lists_absent_inputs_and_many_keys(tree, inspect):
    tree.add_binary("Scale_0b", "MIX", range(11), "float32")
    inputs = [[tensor("x", "int8"), tensor("x", "int8")], None]
    update_json(tree.binaries / "Scale_0b.json", supportInfo={"inputs": inputs})
    assert inspect(tree.folder).out.splitlines()[-2:] == [
        "  binary Scale_0b: MIX, tiling keys 0, 1, 2, 3, 4, 5, 6, 7 and 3 more",
        "    (int8) -> ()",
    ]


def test_the_index_tells_the_type_of_a_binary_with_another_name(tree, inspect, problems):
    tree.add_binary("other_name", "VectorCore", [0], "int8")
    tree.add_binary("other_name_relocatable", "VectorCore", [0], "int8")
    stems = ["Scale_0a", "Scale_0b", "other_name"]
    # This is the older form, with an item for each simplified key and no jsonPath.
    listed = [{"binPath": f"ascend910b/scale/{stem}.o"} for stem in stems * 2]
    write_json(tree.main_index, {"Scale": {"binaryList": listed}})
    (scale,) = inspect(tree.folder, "--json").json["operators"]
    assert [binary["name"] for binary in scale["binaries"]] == stems

    (tree.binaries / "other_name.o").unlink()
    assert [file for file, _ in problems()] == ["binary_info_config.json", "other_name.json"]


def test_a_missing_image_is_reported(tree, problems):
    image = tree.binaries / "Scale_0b.o"
    image.unlink()
    assert problems() == [
        ("binary_info_config.json", f"this index names a missing file: {image}"),
        ("Scale_0b.json", "its image is missing: Scale_0b.o"),
    ]


def test_a_missing_json_is_reported(tree, problems):
    description = tree.binaries / "Scale_0b.json"
    description.unlink()
    assert problems() == [
        ("binary_info_config.json", f"this index names a missing file: {description}"),
        ("scale.json", f"this index names a missing file: {description}"),
        ("Scale_0b.o", "no JSON describes this image"),
    ]


@pytest.mark.parametrize("name", ["Scale_0a", "Scale_0a_relocatable"])
def test_a_changed_image_is_reported(tree, problems, name):
    image = tree.binaries / f"{name}.o"
    image.write_bytes(image.read_bytes() + b"\0")
    assert problems() == [(f"{name}.o", f"its checksum is not the sha256 in {name}.json")]


def test_an_entry_that_the_image_lacks_is_reported(tree, problems):
    entries = [{"kernelName": "Scale_0b_7"}, {"kernelName": "Scale_0b_8"}]
    update_json(tree.binaries / "Scale_0b.json", kernelList=entries)
    assert problems() == [("Scale_0b.o", "this image lacks the entry Scale_0b_8, which its JSON lists")]


def test_a_binary_without_a_list_of_entries_has_one_of_its_own_name(tree, inspect, problems):
    update_json(tree.binaries / "Scale_0b.json", kernelList=None)
    assert "binary Scale_0b: MIX, no tiling keys\n" in inspect(tree.folder).out
    assert problems() == [("Scale_0b.o", "this image lacks the entry Scale_0b, which its JSON lists")]


def test_a_binary_outside_the_index_and_ops_info_is_reported(tree, problems):
    tree.add_binary("Shift_0c", "VectorCore", [0], "int8")
    assert problems() == [
        ("Shift_0c.json", "binary_info_config.json does not list this binary"),
        ("my_ops", "Shift has binaries for ascend910b, but no ops-info"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("scale.json", b'{\n  "binList": ]', ":2:14: error: this file is damaged: it is not JSON"),
        ("scale.json", b'{"\xff": 1}', ": error: this file is damaged: it is not JSON"),
        ("scale.json", b'{"binList": [{"binInfo": {}}]}', "'binList[0].binInfo.jsonFilePath' is missing"),
        ("binary_info_config.json", b"[]", "its top level must be an object"),
        ("aic-ascend910b-ops-info.json", b'{"Scale": {"input1": {}}}', "'Scale.input0' is missing"),
        ("Scale_0a.json", b'{"binFileName": 1}', "'binFileName' must be text"),
        ("Scale_0a.o", b"", ": error: cannot read this file: it is empty"),
    ],
)
def test_a_damaged_file_gives_one_error(tree, inspect, name, content, complaint):
    (file,) = tree.folder.rglob(name)
    file.write_bytes(content)
    outcome = inspect(tree.folder, "--json")
    assert (outcome.status, outcome.out, outcome.err.count("error:")) == (2, "", 1)
    assert outcome.err.startswith(f"{file}:")
    assert complaint in outcome.err


def test_a_byte_order_mark_is_read(tree, problems):
    tree.ops_info.write_text(tree.ops_info.read_text(), encoding="utf-8-sig")
    assert problems() == []


def with_one_wrong_value(data, rng):
    if not isinstance(data, dict | list) or rng.random() < 0.15:
        return rng.choice([None, True, -1, 1.5, "", "\0", "../..", "x" * 5000, [], [[]], {}])
    key = rng.choice(list(data) if isinstance(data, dict) else range(len(data)))
    data[key] = with_one_wrong_value(data[key], rng)
    return data


def test_any_damage_is_read_reported_or_refused_by_name(tree, inspect):
    rng = random.Random(1)
    files = sorted(file for file in tree.folder.rglob("*") if file.is_file())
    statuses = set()
    for _ in range(250):
        file = rng.choice(files)
        original = file.read_bytes()
        if file.suffix == ".json" and rng.random() < 0.8:
            write_json(file, with_one_wrong_value(json.loads(original), rng))
        else:
            file.write_bytes(damaged(original, rng))
        outcome = inspect(tree.folder)
        if outcome.status == 2:
            assert outcome.err.startswith(f"{file}:")
        if file.suffix == ".o" and file.read_bytes() != original:
            assert f"{file}: error:" in outcome.err
        statuses.add(outcome.status)
        file.write_bytes(original)
    assert statuses == {0, 1, 2}


class Wheel(NamedTuple):
    requirement: str
    operators: int
    binaries: dict
    entries: int
    twins: int
    unread: tuple = ()


WHEELS = [
    Wheel("vllm-ascend==0.23.0", 36, {"ascend910b": 135}, 1660, 40, ("AI CPU operators",)),
    Wheel("vllm-ascend==0.13.0", 7, {"ascend910b": 22}, 324, 2),
    Wheel("mx-driving==26.2.0.post2", 95, {"ascend310p": 5, "ascend910b": 130, "ascend910_93": 130}, 446, 0),
]


@pytest.mark.installs
@pytest.mark.parametrize("wheel", WHEELS, ids=lambda wheel: wheel.requirement)
def test_a_published_package(inspect, wheel):
    (vendors,) = published.package(wheel.requirement).glob("*/*/vendors")
    report = inspect(vendors, "--json").json
    binaries = [binary for operator in report["operators"] for binary in operator["binaries"]]
    assert report["problems"] == []
    assert wheel == Wheel(
        requirement=wheel.requirement,
        operators=len(report["operators"]),
        binaries=Counter(binary["soc"] for binary in binaries),
        entries=sum(len(binary["entries"]) for binary in binaries),
        twins=sum(binary["has_relocatable_twin"] for binary in binaries),
        unread=tuple(part["holds"] for part in report["unread"]),
    )
    assert inspect(vendors).out.count("\n  binary ") == len(binaries)

    # Ops-info and the binaries' JSON are separate files, so each checks how the other is read.
    for operator in report["operators"]:
        definitions = {definition["soc"]: definition for definition in operator["definitions"]}
        for binary in operator["binaries"]:
            for given, defined in zip(binary["inputs"], definitions[binary["soc"]]["inputs"], strict=True):
                assert given["name"] == defined["name"]
                assert given["dtype"] in defined["dtypes"]
            for entry in binary["entries"]:
                assert entry["name"] == f"{binary['name']}_{entry['tiling_key']}"
