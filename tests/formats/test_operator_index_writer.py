"""The index writer against the index files of published wheels."""

import json

import pytest

import published
from scons_ascend.formats.operator_index_writer import index_files

pytestmark = pytest.mark.installs


@pytest.mark.parametrize(("version", "count"), [("0.23.0", 38), ("0.13.0", 8)])
def test_the_indexes_of_a_wheel_come_out_byte_for_byte(version, count):
    (kernels,) = published.package(f"vllm-ascend=={version}").glob("**/vendors/*/op_impl/ai_core/tbe/kernel")
    paths = kernels.glob("ascend910b/*/*.json")
    binaries = {str(path.relative_to(kernels)): json.loads(path.read_bytes()) for path in paths}
    written = index_files(binaries, {path: binary["binFileName"].split("_")[0] for path, binary in binaries.items()})
    shipped = {path.name: path.read_text() for path in kernels.glob("config/ascend910b/*.json")}
    assert len(shipped) == count
    # The older wheel has twins, but no index of them.
    assert written.keys() - shipped.keys() <= {"relocatable_kernel_info_config.json"}
    assert {name: written[name] for name in shipped} == shipped
