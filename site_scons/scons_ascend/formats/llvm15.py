"""Rewriting the text of LLVM IR from a later release so that LLVM 15, which the vendor's compiler is, reads it.

Newer syntax is either spelled the old way or, where it is only a hint to the optimiser, dropped. Every line stays
where it is, so that the compiler's line numbers hold for the original.
"""

from __future__ import annotations

import re

_STRING_OR_COMMENT = re.compile(r'"[^"]*"|;[^\n]*')
#: A keyword is no part of a name such as %range, and no label.
_START, _END = r"(?<![\w%@!$.#-])", r"(?![\w$.:-])"
_BRACKETS = r"\((?:[^()\n]|\([^()\n]*\))*\)"

_HINTS = re.compile(
    rf" ?{_START}(?:(?:range|inrange|nofpclass|initializes){_BRACKETS}"
    r"|(?:disjoint|nneg|samesign|writable|dead_on_unwind|dead_on_return|noext|optdebug|skipprofile"
    rf"|coro_only_destroy_when_complete|sanitize_numerical_stability){_END})"
    r"|, !DIAssignID !\d+"
)
_WRAP_FLAGS = re.compile(rf"{_START}(trunc|getelementptr(?: inbounds)?)(?: (?:nuw|nsw|nusw){_END})+")
_MEMORY = re.compile(rf"{_START}memory\(([^()]*)\)")
_CAPTURES = re.compile(rf" ?{_START}captures\(([^()]*)\)")
_OVERLOADED = re.compile(r"(@llvm\.(?:stacksave|stackrestore|va_start|va_end|va_copy))\.p\d+\b")
_SPLAT = re.compile(rf"<(\d+) x [^<>]*>|{_START}splat \(([^()]*)\)")
_RECORD = re.compile(r"^([ \t]*)#dbg_(value|declare|assign|label)\((.*), (!\d+)\)", re.MULTILINE)
_EMPTY_GROUP = re.compile(r"^(attributes #\d+ = \{)\s*\}", re.MULTILINE)
_LOCATIONS = {
    frozenset({"argmem"}): "argmemonly",
    frozenset({"inaccessiblemem"}): "inaccessiblememonly",
    frozenset({"argmem", "inaccessiblemem"}): "inaccessiblemem_or_argmemonly",
}


def rewrite(text: str) -> str:
    hidden: list[str] = []

    def hide(match: re.Match[str]) -> str:
        hidden.append(match[0])
        return f'"{len(hidden) - 1}"'

    code = _STRING_OR_COMMENT.sub(hide, text)
    code = _HINTS.sub("", _WRAP_FLAGS.sub(r"\1", code))
    code = _MEMORY.sub(lambda match: _memory_attributes(match[1]), code)
    code = _CAPTURES.sub(lambda match: " nocapture" * (match[1].strip() == "none"), code)
    # LLVM 15 refuses a group with nothing in it, and ignores a string that it does not know.
    code = _EMPTY_GROUP.sub(lambda match: f'{match[1]} "empty" }}', code)
    code = _OVERLOADED.sub(r"\1", code)
    code = _debug_information(_splats(code))
    return re.sub(r'"(\d+)"', lambda match: hidden[int(match[1])], code)


def _memory_attributes(listed: str) -> str:
    """Return old attributes that promise no more than memory(...) does."""
    parts = [[word.strip() for word in part.split(":")] for part in listed.split(",")]
    access = {"other": "none", **{part[0] if len(part) == 2 else "other": part[-1] for part in parts}}
    used = {
        place: how
        for place in ("argmem", "inaccessiblemem", *access)
        if (how := access.get(place, access["other"])) != "none"
    }
    if not used:
        return "readnone"
    kind = {"read": "readonly", "write": "writeonly"}.get(" ".join({*used.values()}))
    return " ".join(filter(None, (_LOCATIONS.get(frozenset(used)), kind)))


def _splats(code: str) -> str:
    """Write out splat (i32 1). Its length is that of the vector type that was last named."""
    length = 0

    def replace(match: re.Match[str]) -> str:
        nonlocal length
        if match[1]:
            length = int(match[1])
            return match[0]
        return f"<{', '.join([match[2]] * length)}>"

    return _SPLAT.sub(replace, code) if "splat" in code else code


def _debug_information(code: str) -> str:
    declarations: dict[str, str] = {}

    def call(match: re.Match[str]) -> str:
        """Turn a debug record into a call of the intrinsic that it replaced."""
        name = "value" if match[2] == "assign" else match[2]
        operands = _operands(match[3])[:3]
        declarations[name] = f"declare void @llvm.dbg.{name}({', '.join(['metadata'] * len(operands))})\n"
        return f"{match[1]}call void @llvm.dbg.{name}({', '.join(f'metadata {o}' for o in operands)}), !dbg {match[4]}"

    code = _RECORD.sub(call, code).replace("distinct !DIAssignID()", "distinct !{}")
    # DWARF 5 calls a static member a variable.
    code = code.replace("!DIDerivedType(tag: DW_TAG_variable,", "!DIDerivedType(tag: DW_TAG_member,")
    code = re.sub(r"!DIExpression\([^()]*DW_OP_LLVM_extract_bits[^()]*\)", "!DIExpression()", code)
    code = _without_local_imports(code)
    missing = [text for name, text in declarations.items() if f"declare void @llvm.dbg.{name}(" not in code]
    return "\n".join([code, *missing])


def _without_local_imports(code: str) -> str:
    """LLVM 15 lets a function retain only variables and labels, and not its using-declarations."""
    imports = set(re.findall(r"^(!\d+) = (?:distinct )?!DIImportedEntity\(", code, re.MULTILINE))
    retained = set(re.findall(r"retainedNodes: (!\d+)", code))

    def replace(match: re.Match[str]) -> str:
        if match[1] not in retained:
            return match[0]
        return f"{match[1]} = !{{{', '.join(node for node in match[2].split(', ') if node not in imports)}}}"

    return re.sub(r"^(!\d+) = !\{(.*)\}", replace, code, flags=re.MULTILINE) if imports else code


def _operands(text: str) -> list[str]:
    operands, depth = [""], 0
    for character in text:
        depth += (character in "(<[{") - (character in ")>]}")
        if character == "," and depth == 0:
            operands.append("")
        else:
            operands[-1] += character
    return [operand.strip() for operand in operands]
