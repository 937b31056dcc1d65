"""The names of binaries on the CPU are those that the vendor's tools give."""

from scons_ascend.formats.operator_names import snake_case
from scons_ascend.formats.ops_info import AttributeDefinition, OperatorDefinition, TensorDefinition
from scons_ascend.rules.operator.cpu.signatures import signatures_of


def test_the_name_and_key_of_a_published_binary():
    """This is AddRmsNormBias in vllm-ascend 0.23.0."""

    def tensor(name, presence="required", dtypes=("float16", "float32", "bfloat16")):
        return TensorDefinition(name, presence, dtypes, ("ND",) * 3)

    definition = OperatorDefinition(
        inputs=(tensor("x1"), tensor("x2"), tensor("gamma"), tensor("beta", "optional")),
        outputs=(tensor("y"), tensor("rstd", dtypes=("float32",) * 3), tensor("x")),
        attributes=(AttributeDefinition("epsilon", "optional", "float", "1e-06"),),
    )
    *_, last = signatures_of("AddRmsNormBias", definition)
    assert last.name == "AddRmsNormBias_352d2859a07d64c080e8dfc836d9897f"
    assert "AddRmsNormBias/d=0,p=1/27,2/27,2/27,2/27,2/0,2/27,2" in last.support_info()["simplifiedKey"]


def test_file_names_from_types():
    types = ["Scale", "ScatterNdUpdateV2", "HCPre", "Conv2DGrad", "My_Op", "TopK"]
    names = ["scale", "scatter_nd_update_v2", "hc_pre", "conv2_d_grad", "my_op", "top_k"]
    assert list(map(snake_case, types)) == names
