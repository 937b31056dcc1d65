"""The keys of an operator package."""

from collections.abc import Mapping
from typing import NamedTuple

from scons_ascend.manifest.keys import FILTER_KEYS, NEEDS_KEY, conditional
from scons_ascend.manifest.schema import BOOLEAN, NUMBER, PATTERN, TEXT, WORD, choice, list_of, map_of
from scons_ascend.model import NOTHING, Located, Pattern
from scons_ascend.rules.check.keys import check_keys

_FORMAT_MATCH = choice("agnostic", "default", "fixed")
_TILING_KEY = NUMBER.then(lambda number, node: Located(str(number), node.at))

_KEYS_OF_AN_OPERATOR = {
    "skip": BOOLEAN.about("Leave the operator out. Use it under 'when'."),
    "from_cmake": BOOLEAN.about("Read each operator's flags from its own CMakeLists.txt."),
    "cmake_variables": map_of(TEXT).about("Variables that those CMake files expect."),
    "host_sources": list_of(PATTERN).about("More host files, such as code that all operators share."),
    "api": choice("generated", "inner", "none").about("What op_build writes: aclnn*, aclnnInner*, or no API."),
    "relocatable": BOOLEAN.about("Also build a relocatable form of each binary, for super kernels."),
    "format_match": _FORMAT_MATCH.about("How a binary matches the formats of a call."),
    "tiling_keys": list_of(_TILING_KEY).about("Build only these keys."),
    "split_above": NUMBER.about("A binary with more compiles than this gets a step for each."),
    **NEEDS_KEY,
}
_CONDITION = {"operators": list_of(WORD).about("Applies to the operators with these folder names. Globs work.")}

PACKAGE_KEYS = {
    "operators": list_of(PATTERN).about("Folders or globs. Each folder has an OP_ADD under op_host."),
    **check_keys("package"),
    "installer": BOOLEAN.about("Also write a .run file."),
    "merge_socs": BOOLEAN.about("Whether an install for several SoCs has one tree for all of them."),
    **FILTER_KEYS,
    **conditional(_KEYS_OF_AN_OPERATOR, more_conditions=_CONDITION),
}

#: The keys with patterns that members.py gives to the targets which it makes.
MEMBER_KEYS = {"sources": list_of(PATTERN), "host_sources": list_of(PATTERN)}


class OperatorKeys(NamedTuple):
    """What the keys come to for one operator. A key that is not set is left to its CMakeLists.txt or the default."""

    skip: bool = False
    from_cmake: bool = False
    cmake_variables: Mapping[str, str] = NOTHING
    #: Those that were given for this operator alone.
    host_sources: tuple[Pattern, ...] = ()
    #: The 'host_sources' of the whole package.
    shared_sources: tuple[Pattern, ...] = ()
    api: str = ""
    relocatable: bool | None = None
    format_match: str = ""
    #: Each is a decimal number.
    tiling_keys: tuple[Located, ...] = ()
    split_above: int = 8
    needs: tuple[Located, ...] = ()
