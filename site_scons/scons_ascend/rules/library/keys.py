"""The keys of a library and a program."""

import os

from scons_ascend.errors import AscendError
from scons_ascend.manifest.keys import ACL_OPTIONS, EACH_KEY, FILTER_KEYS, NEEDS_KEY, TYPE, conditional
from scons_ascend.manifest.schema import BOOLEAN, PATTERN, TEXT, WORD, choice, list_of, matching
from scons_ascend.manifest.yaml_tree import YamlNode
from scons_ascend.model import Located
from scons_ascend.rules.check.keys import check_keys


def _folder_below_prefix(text: str, node: YamlNode) -> str:
    folder = os.path.normpath(text.replace("\\", "/"))
    if os.path.isabs(folder) or os.pardir in folder.split("/"):
        raise AscendError(f"'{text}' is not below the prefix", node.at, "Write a path such as share/examples.")
    if ":" in folder or "$" in folder:
        raise AscendError(f"'{text}' cannot stand in an rpath", node.at, "Choose a folder with no ':' and no '$'.")
    return folder


_OUTPUT_NAME = matching(r"(?![.+-])(?:[\w.+-]|\{[\w.]+\})+", "a file name of letters, digits, '_', '.' and '-'")
_FLOW = choice("auto", "asc", "cce").then(lambda text, node: Located(text, node.at))

_LINKED_KEYS = {
    "sources": list_of(PATTERN).about("Files with both host and device code."),
    "host_sources": list_of(PATTERN).about("Files for the host compiler alone."),
    "kernels": list_of(WORD).about("Kernels to embed, with generated launchers. A name may be a glob."),
    "libraries": list_of(WORD).about("Libraries of this project to link."),
    "uses": list_of(WORD).about("Outside packages, such as torch_npu, mindspore or atb."),
    "type": TYPE.about("The type of the kernels in 'sources' that declare none."),
    "flow": _FLOW.about("How the compiler is driven for 'sources'."),
    "separable": BOOLEAN.about("Let device code call across files."),
    "precompiled_header": PATTERN.about("A header to precompile and include before each host source."),
    "acl_options": ACL_OPTIONS.about("Options that generated code passes to aclSetCompileopt once."),
    "rpath": list_of(TEXT).about("More run-time library folders."),
    **NEEDS_KEY,
}

_UNCONDITIONAL_KEYS = {
    **FILTER_KEYS,
    **EACH_KEY,
    "output_name": _OUTPUT_NAME.about("The name of its file, without 'lib' and the ending."),
    "install_dir": TEXT.then(_folder_below_prefix).about("Where 'install' puts it and its data, below the prefix."),
    "data": list_of(PATTERN).about("Files that 'install' copies beside it."),
}

PROGRAM_KEYS = {**_UNCONDITIONAL_KEYS, **conditional({**_LINKED_KEYS, **check_keys("program")})}
LIBRARY_KEYS = {
    "kind": list_of(choice("shared", "static", "python")).about("The kinds of library to build."),
    **_UNCONDITIONAL_KEYS,
    **conditional(_LINKED_KEYS),
    "headers": list_of(PATTERN).about("Headers that 'install' copies."),
}
