"""The keys of a library and a program."""

from scons_ascend.manifest.keys import ACL_OPTIONS, NEEDS_KEY, SOCS_KEY, TYPE, conditional
from scons_ascend.manifest.schema import BOOLEAN, PATTERN, TEXT, WORD, choice, list_of
from scons_ascend.model import Located
from scons_ascend.rules.check.keys import check_keys

_FLOW = choice("auto", "asc", "cce").then(lambda text, node: Located(text, node.at))

_LINKED_KEYS = {
    "sources": list_of(PATTERN).about("Files with both host and device code."),
    "host_sources": list_of(PATTERN).about("Files for the host compiler alone."),
    "kernels": list_of(WORD).about("Kernels to embed, with generated launchers."),
    "libraries": list_of(WORD).about("Libraries of this project to link."),
    "uses": list_of(WORD).about("Outside packages, such as torch_npu, mindspore or atb."),
    "type": TYPE.about("The type of the kernels in 'sources' that declare none."),
    "flow": _FLOW.about("How 'sources' compile."),
    "separable": BOOLEAN.about("Let device code call across files."),
    "precompiled_header": PATTERN.about("Included ahead of each host source."),
    "acl_options": ACL_OPTIONS.about("Generate a once-only aclSetCompileopt set-up."),
    "rpath": list_of(TEXT).about("More run-time library folders."),
    **NEEDS_KEY,
}

PROGRAM_KEYS = {**SOCS_KEY, **conditional({**_LINKED_KEYS, **check_keys("program")})}
LIBRARY_KEYS = {
    "kind": list_of(choice("shared", "static", "python")).about("One or several."),
    **SOCS_KEY,
    **conditional(_LINKED_KEYS),
    "headers": list_of(PATTERN).about("Headers that 'install' copies."),
}
