"""Reading ASCENDC_TPL_* lists, and the arithmetic of their keys."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import CHECKOUT
from scons_ascend.errors import AscendError
from scons_ascend.formats.cxx.constants import constant_value
from scons_ascend.formats.cxx.declarations import read_preprocessed
from scons_ascend.formats.cxx.template_keys import Field, encode

NATIVE = CHECKOUT / "site_scons/scons_ascend/native"
ARGUMENTS = """
#include "ascendc/host_api/tiling/template_argument.h"
#define WIDE 40
ASCENDC_TPL_ARGS_DECL(Op,
    ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT16, C_DT_BF16, ASCENDC_TPL_INPUT(1)),
    ASCENDC_TPL_UINT_DECL(TILE, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 2, 1, 2, 7, 8, WIDE),
    ASCENDC_TPL_BOOL_DECL(FAST, false, true),
);
ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(FAST, 0, 1), ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16),
                         ASCENDC_TPL_UINT_SEL(TILE, ASCENDC_TPL_UI_RANGE, 1, 7, 8)),
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_MIX_AIC_1_2), ASCENDC_TPL_TILING_STRUCT_SEL(ns::Big),
                         ASCENDC_TPL_DATATYPE_SEL(T, C_DT_BF16), ASCENDC_TPL_UINT_SEL(TILE, ASCENDC_TPL_UI_LIST, WIDE),
                         ASCENDC_TPL_BOOL_SEL(FAST, 1)),
);
"""


def scanned(text):
    command = ["g++", "-E", "-xc++", "-", "-D__CHECK_FEATURE_AT_PRECOMPILE", f"-I{NATIVE}/cpu/include"]
    command.append(f"-I{NATIVE}/machine/include")
    output = subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout
    return read_preprocessed(output, lambda path: "k.cpp" if path == "<stdin>" else None)


def marks(declarations, *selections):
    """Lists as a scan leaves them. Each is given like "UINT n 2,1,4"."""

    def written(use, lists):
        parts = (each.split(" ") for each in lists)
        return ", ".join(f"@@ASCENDC_TPL_{kind}_{use}_{name}@@ = {{{items}}}" for kind, name, items in parts)

    return written("DECL", declarations) + "\n" + "".join(f"@@{{{written('SEL', each)}}}" for each in selections)


def test_a_structs_name_may_be_broken_by_line_markers():
    """g++ does this where a macro of a system header has an argument from the user's file."""
    broken = '@@ASCENDC_TPL_TILING_STRUCT_SEL_ns\n# 7 "k.cpp"\n::Big@@ = {}'
    text = marks(["BOOL FAST 0,1"], ["BOOL FAST 1"]).replace("@@{", "@@{" + broken + ", ")
    (key,) = read_preprocessed(f'# 1 "k.cpp"\n{text}', lambda path: path).template_keys
    assert key.tiling_struct == "ns ::Big"


def test_the_key_of_a_published_operator():
    """LightningIndexer in vllm-ascend 0.23.0 has an entry with this key."""
    fields = [Field("", "DTYPE", 8, ())] * 3 + [Field("", "BOOL", 1, ())]
    fields += [Field("", "UINT", 4, (0, 1)), Field("", "UINT", 4, (0, 1, 2)), Field("", "BOOL", 1, ())]
    assert encode(fields, [1, 1, 3, 1, 0, 2, 0]) == 1090715905


def test_a_scan_gives_the_keys_that_host_code_computes(tmp_path):
    keys = scanned(ARGUMENTS).template_keys
    assert [key.arguments[1:] for key in keys] == [("7", "0"), ("7", "1"), ("8", "0"), ("8", "1"), ("40", "1")]
    last = keys[-1]
    assert (last.arguments[0], last.kernel_type, last.tiling_struct) == (
        "TypeFromId<27>::type",
        "mix_aic_1_2",
        "ns::Big",
    )
    assert last.conditions == (("input1", "dtype", 27),)
    assert (keys[0].kernel_type, keys[0].tiling_struct) == ("", "")

    calls = ["1, 7, 0", "1, 7, 1", "1, 8, 0", "1, 8, 1", "C_DT_BF16, 40, 1", "1, 3, 0"]
    body = "".join(f'printf("%lu ", GET_TPL_TILING_KEY({call}));' for call in calls)
    command = ["g++", "-xc++", "-", f"-I{NATIVE}/operator/include", "-o", tmp_path / "keys"]
    subprocess.run(command, input=f"{ARGUMENTS} int main() {{ {body} }}", text=True, check=True)
    printed = subprocess.run([tmp_path / "keys"], text=True, capture_output=True).stdout
    assert list(map(int, printed.split())) == [*(key.key for key in keys), 2**64 - 1]


def test_registered_structs_are_read_with_their_conditions():
    body = 'REGISTER_TILING_DEFAULT(ns::Small); REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR >= 2", Big<4>);'
    found = scanned(f'#include "scons_ascend/macros.h"\nvoid k() {{ {body} }}')
    assert found.tiling_structs == (("ns::Small", ""), ("Big<4>", "TILING_KEY_VAR >= 2"))


VALUE_LISTS = st.lists(st.lists(st.integers(0, 999), min_size=1, max_size=4, unique=True), min_size=1, max_size=4)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(VALUE_LISTS, st.integers(2, 16))
def test_each_combination_has_its_own_key_which_gives_it_back(value_lists, bits):
    listed = [",".join(map(str, values)) for values in value_lists]
    declarations = [f"UINT a{index} {bits},1,{items}" for index, items in enumerate(listed)]
    selection = [f"UINT a{index} 1,{items}" for index, items in enumerate(listed)]
    keys = read_preprocessed(marks(declarations, selection[::-1]), str).template_keys
    combinations = 1
    for index, values in enumerate(value_lists):
        combinations *= len(values)
        for key in keys:
            assert str(values[(key.key >> index * bits) % 2**bits]) == key.arguments[index]
    assert len({key.key for key in keys}) == combinations


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (marks(["BOOL a 0,1"], ["BOOL a 0,1"], ["BOOL a 1"]), "<1> are selected twice"),
        (marks(["BOOL a 0,1", "BOOL b 0,1"], ["BOOL a 0"]), "leaves out the template argument 'b'"),
        (marks(["BOOL a 0,1"], ["DTYPE a 0"]), "'a' is selected as DTYPE"),
        (marks(["UINT a 2,1,4,8"], ["UINT a 1,5"]), "the value 5, which its declaration does not list"),
        (marks(["UINT a 1,1,4,8,9"]), "do not fit in its 1 bits"),
        (marks(["DTYPE a 256"]), "do not fit in its 8 bits"),
        (marks(["UINT a 4,0,2,1,3"]), "announces 2 ranges, but 2 numbers follow"),
        (marks(["UINT a 4"]), "needs ASCENDC_TPL_UI_LIST"),
        (marks(["UINT a 4,1,3,3"]), "lists a value twice"),
        (marks(["UINT a 4,1,kTile"]), "'kTile', which is no number"),
        (marks(["UINT a 60,1,0", "DTYPE b 0"]), "take 68 bits"),
        (marks(["SHARED_KERNEL_TYPE a 3"], ["SHARED_KERNEL_TYPE a 3"]), "3 is no kernel type"),
    ],
)
def test_a_wrong_list_is_refused_with_its_place(text, problem):
    with pytest.raises(AscendError, match=problem) as raised:
        read_preprocessed(f'# 1 "k.cpp"\n{text}', str)
    assert raised.value.at.file == "k.cpp"


def test_constant_expressions():
    texts = ["0x10u", "010", "(100 + (2))", "true", "2 * 3 | 1", "", "f(1)", "1 +", "None", "2 ** 3"]
    assert list(map(constant_value, texts)) == [16, 8, 102, 1, 7, None, None, None, None, None]
