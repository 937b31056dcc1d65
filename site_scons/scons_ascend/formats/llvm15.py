"""Rewriting the text of LLVM IR from a later release so that LLVM 15, which the vendor's compiler is, reads it.

Newer syntax is spelled the old way. Where it is only a hint to the optimiser, it is dropped. Every line stays
where it is, so that the compiler's line numbers hold for the original.
"""

from __future__ import annotations

import re

_STRING_OR_COMMENT = re.compile(r'"[^"]*"|;[^\n]*')
_NUMBERED_STRING = re.compile(r'"(?P<number>\d+)"')

# These two stand around a keyword. They keep it from matching in a name such as %range, or as a label.
_KEYWORD_START = r"(?<![\w%@!$.#-])"
_KEYWORD_END = r"(?![\w$.:-])"
#: Round brackets, which may hold one more level of them.
_BRACKETS = r"\((?:[^()\n]|\([^()\n]*\))*\)"

_HINTS_WITH_BRACKETS = "range|inrange|nofpclass|initializes"
_PLAIN_HINTS = (
    "disjoint|nneg|samesign|writable|dead_on_unwind|dead_on_return|noext|optdebug|skipprofile"
    "|coro_only_destroy_when_complete|sanitize_numerical_stability"
)
_HINT = re.compile(
    rf" ?{_KEYWORD_START}(?:{_HINTS_WITH_BRACKETS}){_BRACKETS}"
    rf"| ?{_KEYWORD_START}(?:{_PLAIN_HINTS}){_KEYWORD_END}"
    r"|, !DIAssignID !\d+"
)
#: LLVM 15 has the no-wrap flags on other instructions, but not on these two.
_NO_WRAP_FLAGS = re.compile(
    rf"{_KEYWORD_START}(?P<instruction>trunc|getelementptr(?: inbounds)?)(?: (?:nuw|nsw|nusw){_KEYWORD_END})+"
)
_MEMORY = re.compile(rf"{_KEYWORD_START}memory\((?P<accesses>[^()]*)\)")
_CAPTURES = re.compile(rf" ?{_KEYWORD_START}captures\((?P<captured>[^()]*)\)")
_EMPTY_ATTRIBUTE_GROUP = re.compile(r"^(?P<opening>attributes #\d+ = \{)\s*\}", re.MULTILINE)
#: In LLVM 15, the names of these intrinsics do not end in an address space.
_INTRINSIC_WITH_ADDRESS_SPACE = re.compile(
    r"(?P<name>@llvm\.(?:stacksave|stackrestore|va_start|va_end|va_copy))\.p\d+\b"
)
_VECTOR_TYPE_OR_SPLAT = re.compile(rf"<(?P<length>\d+) x [^<>]*>|{_KEYWORD_START}splat \((?P<element>[^()]*)\)")

_DEBUG_RECORD = re.compile(
    r"^(?P<indent>[ \t]*)#dbg_(?P<kind>value|declare|assign|label)\((?P<operands>.*), (?P<location>!\d+)\)",
    re.MULTILINE,
)
_EXTRACT_BITS_EXPRESSION = re.compile(r"!DIExpression\([^()]*DW_OP_LLVM_extract_bits[^()]*\)")
_IMPORT_NODE = re.compile(r"^(!\d+) = (?:distinct )?!DIImportedEntity\(", re.MULTILINE)
_RETAINED_LIST = re.compile(r"retainedNodes: (!\d+)")
_NODE_LIST = re.compile(r"^(?P<name>!\d+) = !\{(?P<nodes>.*)\}", re.MULTILINE)

#: The old attribute for a function that touches only these locations.
_LOCATION_ATTRIBUTES = {
    frozenset({"argmem"}): "argmemonly",
    frozenset({"inaccessiblemem"}): "inaccessiblememonly",
    frozenset({"argmem", "inaccessiblemem"}): "inaccessiblemem_or_argmemonly",
}


def rewrite(text: str) -> str:
    """Return the same module as LLVM 15 spells it."""
    # Strings and comments must not change. Each is replaced by its number in quotes, and is put back at the end.
    originals: list[str] = []

    def numbered(match: re.Match[str]) -> str:
        number = len(originals)
        originals.append(match.group())
        return f'"{number}"'

    def original(match: re.Match[str]) -> str:
        return originals[int(match["number"])]

    code = _STRING_OR_COMMENT.sub(numbered, text)
    code = _NO_WRAP_FLAGS.sub(r"\g<instruction>", code)
    code = _HINT.sub("", code)
    code = _MEMORY.sub(_old_memory_attributes, code)
    code = _CAPTURES.sub(_old_capture_attribute, code)
    # LLVM 15 refuses a group with nothing in it, and ignores a string that it does not know.
    code = _EMPTY_ATTRIBUTE_GROUP.sub(r'\g<opening> "empty" }', code)
    code = _INTRINSIC_WITH_ADDRESS_SPACE.sub(r"\g<name>", code)
    code = _expand_splats(code)
    code = _rewrite_debug_metadata(code)
    code = _debug_records_as_calls(code)
    return _NUMBERED_STRING.sub(original, code)


def _old_memory_attributes(match: re.Match[str]) -> str:
    """Return old attributes that promise no more than memory(...) does."""
    accesses = _accesses_by_location(match["accesses"])
    if not accesses:
        return "readnone"

    attributes = []
    locations = frozenset(accesses)
    if locations in _LOCATION_ATTRIBUTES:
        attributes.append(_LOCATION_ATTRIBUTES[locations])
    kinds_of_access = set(accesses.values())
    if kinds_of_access == {"read"}:
        attributes.append("readonly")
    elif kinds_of_access == {"write"}:
        attributes.append("writeonly")
    return " ".join(attributes)


def _accesses_by_location(text: str) -> dict[str, str]:
    """Read a text such as "read, argmem: readwrite". Leave out the locations that are not touched."""
    accesses = {"other": "none"}
    for item in text.split(","):
        location, _, access = item.rpartition(":")
        accesses[location.strip() or "other"] = access.strip()
    # An access with no location also holds for each location that is not named.
    accesses.setdefault("argmem", accesses["other"])
    accesses.setdefault("inaccessiblemem", accesses["other"])
    return {location: access for location, access in accesses.items() if access != "none"}


def _old_capture_attribute(match: re.Match[str]) -> str:
    if match["captured"].strip() == "none":
        return " nocapture"
    return ""


def _expand_splats(code: str) -> str:
    """Write `splat (i32 1)` as `<i32 1, i32 1>`. Its length is that of the last vector type before it."""
    if "splat" not in code:
        return code
    length = 0

    def replacement(match: re.Match[str]) -> str:
        nonlocal length
        is_vector_type = match["length"] is not None
        if is_vector_type:
            length = int(match["length"])
            return match.group()
        elements = ", ".join(match["element"] for _ in range(length))
        return f"<{elements}>"

    return _VECTOR_TYPE_OR_SPLAT.sub(replacement, code)


def _rewrite_debug_metadata(code: str) -> str:
    code = code.replace("distinct !DIAssignID()", "distinct !{}")
    # DWARF 5 calls a static member a variable.
    code = code.replace("!DIDerivedType(tag: DW_TAG_variable,", "!DIDerivedType(tag: DW_TAG_member,")
    code = _EXTRACT_BITS_EXPRESSION.sub("!DIExpression()", code)
    return _without_local_imports(code)


def _without_local_imports(code: str) -> str:
    """LLVM 15 lets a function retain only variables and labels, and not its using-declarations."""
    imports = set(_IMPORT_NODE.findall(code))
    if not imports:
        return code
    retained_lists = set(_RETAINED_LIST.findall(code))

    def replacement(match: re.Match[str]) -> str:
        if match["name"] not in retained_lists:
            return match.group()
        kept = [node for node in match["nodes"].split(", ") if node not in imports]
        return match["name"] + " = !{" + ", ".join(kept) + "}"

    return _NODE_LIST.sub(replacement, code)


def _debug_records_as_calls(code: str) -> str:
    """Turn each debug record into a call of the intrinsic that it replaced, and declare those intrinsics."""
    operand_counts: dict[str, int] = {}

    def call(record: re.Match[str]) -> str:
        operands = _split_operands(record["operands"])
        intrinsic = f"@llvm.dbg.{record['kind']}"
        if record["kind"] == "assign":
            # LLVM 15 has no dbg.assign. Its first three operands are those of dbg.value.
            intrinsic = "@llvm.dbg.value"
            operands = operands[:3]
        operand_counts[intrinsic] = len(operands)
        arguments = ", ".join(f"metadata {operand}" for operand in operands)
        return f"{record['indent']}call void {intrinsic}({arguments}), !dbg {record['location']}"

    code = _DEBUG_RECORD.sub(call, code)
    for intrinsic, count in operand_counts.items():
        if f"declare void {intrinsic}(" not in code:
            parameters = ", ".join("metadata" for _ in range(count))
            code += f"\ndeclare void {intrinsic}({parameters})\n"
    return code


def _split_operands(text: str) -> list[str]:
    """Split at the commas that are outside all brackets."""
    operands = []
    start = 0
    depth = 0
    for position, character in enumerate(text):
        if character in "(<[{":
            depth += 1
        elif character in ")>]}":
            depth -= 1
        elif character == "," and depth == 0:
            operands.append(text[start:position].strip())
            start = position + 1
    operands.append(text[start:].strip())
    return operands
