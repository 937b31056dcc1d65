"""A new kind of target is one folder under rules/ and one line in the registry."""

import shutil

import pytest

from harness import CHECKOUT, HOST

BANNER = f"{HOST}/banners/hello.txt"


@pytest.fixture
def toy(project):
    rules = project.use_copy_of_package() / "rules"
    shutil.copytree(CHECKOUT / "tests/data/toy_kind", rules / "banner")
    registry = rules / "registry.py"
    registry.write_text(registry.read_text().replace('    "library",\n', '    "library",\n    "banner",\n'))
    project.write("hello.in", "hello ")
    project.write("gen.py", 'import sys; open(sys.argv[1] + "/world.in", "w").write("world")')
    project.manifest("""
        socs: host
        generated: {words: {command: "{python} gen.py {out}", outputs: world.in}}
        banners: {hello: {texts: [hello.in, "{words}/world.in"], ending: "!"}}
    """)
    return project


def test_it_is_built_rebuilt_cached_installed_and_cleaned(toy):
    assert toy.scons("hello").steps == ["generate words", "shout hello"]
    assert (toy / BANNER).read_text() == "HELLO WORLD!"
    assert toy.scons().steps == []
    toy.replace("ascend.yaml", '"!"', '"?"')
    assert "because its ending changed" in toy.scons("explain=1").out
    toy.replace("ascend.yaml", '"?"', '"!"')
    assert toy.scons(BANNER).steps == ["shout hello (from cache)"]
    toy.scons("install", "prefix=dist")
    assert (toy / "dist/banners/hello.txt").read_text() == "HELLO WORLD!"
    toy.scons("-c")
    assert not (toy / BANNER).exists()


def test_it_has_a_method_a_schema_and_errors_and_is_seen_by_queries(toy):
    toy.write("other.in", "other")
    toy.sconstruct('env.AscendProject("ascend.yaml")\nenv.AscendBanner("other", texts="other.in")')
    assert toy.cli("affected", "--json", "hello.in").json["targets"] == ["hello"]
    assert toy.scons("other").steps == ["shout other"]
    toy.scons("ide")
    assert '"banners"' in (toy / ".vscode/ascend-manifest.schema.json").read_text()
    toy.replace("ascend.yaml", "ending", "endin")
    assert "ascend.yaml:3:58: error: unknown key 'endin'" in toy.scons(fails=True).err
