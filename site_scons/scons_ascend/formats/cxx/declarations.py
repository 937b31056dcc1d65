"""What a kernel source declares: its entries, their parameters, its type and its tiling keys.

The text is normally the preprocessor's output, so that macros and conditions are already decided.
"""

from __future__ import annotations

import bisect
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from scons_ascend.errors import Position


class Parameter(NamedTuple):
    type: str
    name: str
    #: What launchers pass for it, if the caller does not.
    supplied: str = ""


class Declared(NamedTuple):
    """A kernel type in the source. ``key`` is the tiling key that it is for, if only one."""

    type: str
    key: int | str | None
    at: Position
    form: str = "macro"


class Entry(NamedTuple):
    name: str
    namespace: str
    is_template: bool
    is_empty: bool
    parameters: tuple[Parameter, ...]
    types: tuple[Declared, ...]
    at: Position
    #: What gave it its type, once that has been decided.
    type_from: str = ""

    @property
    def full_name(self) -> str:
        return f"{self.namespace}::{self.name}" if self.namespace else self.name


class KernelDeclarations(NamedTuple):
    entries: tuple[Entry, ...] = ()
    #: Types that are declared outside any entry, which hold for all of them.
    types: tuple[Declared, ...] = ()
    #: The tiling keys that are tested, as typed if they are no number.
    keys: tuple[tuple[int | str, Position], ...] = ()
    synchronises: bool = False
    sets_ffts: bool = False

    def joined(self, other: KernelDeclarations) -> KernelDeclarations:
        """Add another core's view of the same source."""
        entries = {(entry.full_name, entry.parameters): entry for entry in self.entries}
        for entry in other.entries:
            known = entries.get((entry.full_name, entry.parameters), entry)
            types = tuple(dict.fromkeys(known.types + entry.types))
            entries[entry.full_name, entry.parameters] = known._replace(
                types=types, is_empty=known.is_empty and entry.is_empty
            )
        return KernelDeclarations(
            tuple(entries.values()),
            tuple(dict.fromkeys(self.types + other.types)),
            tuple(dict.fromkeys(self.keys + other.keys)),
            self.synchronises or other.synchronises,
            self.sets_ffts or other.sets_ffts,
        )

    def all_types(self) -> list[Declared]:
        return [*self.types, *(declared for entry in self.entries for declared in entry.types)]


def from_json(data: bytes, name_of: Callable[[str], str]) -> KernelDeclarations:
    """Read what ``json.dumps`` made of a survey, and pass its file names through ``name_of``."""

    def place(at: list[Any]) -> Position:
        return Position(name_of(at[0]), *at[1:])

    def types(rows: list[list[Any]]) -> tuple[Declared, ...]:
        return tuple(Declared(name, key, place(at), form) for name, key, at, form in rows)

    entries, declared, keys, synchronises, sets_ffts = json.loads(data)
    return KernelDeclarations(
        tuple(
            Entry(name, space, template, empty, tuple(Parameter(*p) for p in parameters), types(own), place(at))
            for name, space, template, empty, parameters, own, at, _ in entries
        ),
        types(declared),
        tuple((key, place(at)) for key, at in keys),
        synchronises,
        sets_ffts,
    )


SYNCHRONISES = (
    r"\b(?:CrossCore(?:Set|Wait)Flag|SyncAll|IBSet|IBWait|ffts_cross_core_sync|wait_flag_dev|REGIST_MATMUL_OBJ"
    r"|KfcServer|KfcCommClient)\b"
)
_NOISE = re.compile(
    r"""//(?:\\\n|[^\n])*|/\*.*?\*/|\bR"([^\s(]{0,16})\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|(?<![\da-fA-F])'(?:\\.|[^'\\\n])+'""",
    re.DOTALL,
)
LINE_MARKER = re.compile(r'^#(?:line)? *(\d+) "((?:\\.|[^"\\])*)".*\n?', re.MULTILINE)
_STRUCTURE = re.compile(r"\bnamespace\s+([\w:]*)\s*\{|[{};]|\b(?:__global__|cce_kernel)\b")
_CALLABLE = re.compile(r"(\w+)\s*(<[^(){};]*>)?\s*\(|[{;]")
_TYPE_MACRO = re.compile(
    r"__enable_feature_for_compile_(\w+)\s*=\s*\(?\s*(?:\w*::)*KERNEL_TYPE_(\w+)"
    r"|\bKERNEL_TASK_TYPE(?:_DEFAULT\s*\(|\s*\(\s*(\w+)\s*,)\s*(?:\w*::)*KERNEL_TYPE_(\w+)"
)
_TYPE_ATTRIBUTE = re.compile(r"\b__(vector|cube)__\b|\b__mix__\s*\(\s*(\d+)\s*,\s*(\d+)\s*\)")
_ATTRIBUTE_TYPES = {"vector": "aiv_only", "cube": "aic_only", "1,0": "mix_aic_1_0", "0,1": "mix_aiv_1_0"}
_KEY_TEST = re.compile(r"\b(?:g_tilingKey|TILING_KEY_VAR)\s*==\s*|\bTILING_KEY_IS\s*(?=\()")
_TYPE_WORDS = {"const", "volatile", "unsigned", "signed", "struct", "int", "long", "short", "char", "float", "double"}


def without_noise(text: str) -> str:
    """Blank comments and literals, and keep every line where it is."""
    return _NOISE.sub(lambda match: " " + "\n" * match[0].count("\n"), text)


def read_preprocessed(text: str, name_of: Callable[[str], str | None]) -> KernelDeclarations:
    """Survey the parts of a preprocessor's output that came from files for which ``name_of`` has a name."""
    pieces = LINE_MARKER.split(text)
    names = {raw: name_of(unescape(raw)) for raw in set(pieces[2::3])}
    chunks = [("", 1, pieces[0])]
    for line, raw, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        if body and (name := names[raw]) is not None:
            chunks.append((name, int(line), body))
    return _Text(chunks).survey()


def read_source(text: str, path: str) -> KernelDeclarations:
    """Survey a file as it is written. Its preprocessor lines are ignored."""
    return _Text([(path, 1, text)]).survey()


def unescape(name: str) -> str:
    raw = re.sub(
        rb"\\([0-7]{3}|.)",
        lambda match: bytes([int(match[1], 8) % 256]) if len(match[1]) == 3 else match[1],
        name.encode("utf-8", "surrogateescape"),
    )
    return raw.decode("utf-8", "surrogateescape")


def _number(text: str) -> int | None:
    match = re.fullmatch(r"[(\s]*(0[xX][\da-fA-F]+|0[bB][01]+|\d+)[uUlL]*[)\s]*", text.replace("'", ""))
    return (
        int(match[1], 8 if re.fullmatch(r"0[0-7]+", match[1]) else 0)
        if match and match[1][:2] not in ("08", "09")
        else None
    )


class _Text:
    def __init__(self, chunks: list[tuple[str, int, str]]) -> None:
        directive = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*", re.MULTILINE)
        bodies = [directive.sub(lambda m: "\n" * m[0].count("\n"), without_noise(body)) for _, _, body in chunks]
        self._chunks = chunks
        self._starts = [0]
        for body in bodies:
            self._starts.append(self._starts[-1] + len(body))
        self._text = "".join(bodies)

    def survey(self) -> KernelDeclarations:
        found = list(self._entries())
        declared = [(match.start(), self._macro_type(match)) for match in _TYPE_MACRO.finditer(self._text)]
        entries = [
            entry._replace(types=(*entry.types, *(kind for where, kind in declared if where in body)))
            for entry, body in found
        ]
        return KernelDeclarations(
            tuple(entries),
            tuple(kind for where, kind in declared if not any(where in body for _, body in found)),
            tuple(self._key(match.end()) for match in _KEY_TEST.finditer(self._text)),
            re.search(SYNCHRONISES, self._text) is not None,
            re.search(r"\b(?:set_ffts_base_addr|SetSyncBaseAddr)\b", self._text) is not None,
        )

    def _at(self, offset: int) -> Position:
        index = bisect.bisect_right(self._starts, offset) - 1
        path, line, _ = self._chunks[index]
        return Position(path, line + self._text.count("\n", self._starts[index], offset))

    def _after_closing(self, start: int) -> int:
        """Return the offset after the bracket that closes the one at ``start``."""
        opening = self._text[start]
        depth = 0
        for match in re.compile(r"[()]" if opening == "(" else r"[{}]").finditer(self._text, start):
            depth += 1 if match[0] == opening else -1
            if depth == 0:
                return match.end()
        return len(self._text)

    def _macro_type(self, match: re.Match[str]) -> Declared:
        word = match[1] or match[3] or "default"
        key = None if word == "default" else word if (number := _number(word)) is None else number
        return Declared((match[2] or match[4]).lower(), key, self._at(match.start()))

    def _key(self, start: int) -> tuple[int | str, Position]:
        if self._text[start : start + 1] == "(":
            text = self._text[start + 1 : self._after_closing(start) - 1]
        else:
            text = re.split(r"[^\w']", self._text[start : start + 80])[0]
        number = _number(text)
        return (" ".join(text.split()) if number is None else number, self._at(start))

    def _entries(self) -> Iterator[tuple[Entry, range]]:
        scopes: list[str] = []
        start = position = 0
        while match := _STRUCTURE.search(self._text, position):
            position = match.end()
            if match[0] in ("__global__", "cce_kernel"):
                if found := self._entry(start, position, "::".join(filter(None, scopes))):
                    yield found
                    start = position = found[1].stop
                continue
            start = position
            if match[0] == "}":
                del scopes[-1:]
            elif match[0] != ";":
                scopes.append(match[1] or "")

    def _entry(self, start: int, position: int, namespace: str) -> tuple[Entry, range] | None:
        """Read the function whose declaration begins at ``start``, unless it is only a prototype."""
        while (call := _CALLABLE.search(self._text, position)) and call[1]:
            position = self._after_closing(call.end() - 1)
            if not re.fullmatch(r"__\w+__|alignas|_Pragma|__attribute", call[1]):
                break
        if not call or not call[1] or not (end := re.compile(r"[{;]").search(self._text, position)) or end[0] == ";":
            return None
        head = self._text[start : call.start()]
        body = range(end.start(), self._after_closing(end.start()))
        types = []
        for match in _TYPE_ATTRIBUTE.finditer(head):
            name = _ATTRIBUTE_TYPES.get(match[1] or f"{match[2]},{match[3]}", f"mix_aic_{match[2]}_{match[3]}")
            types.append(Declared(name, None, self._at(start + match.start()), "attribute"))
        statements = _TYPE_MACRO.sub("", self._text[body.start : body.stop])
        entry = Entry(
            name=call[1],
            namespace=namespace,
            is_template=re.search(r"\btemplate\s*<", head) is not None,
            is_empty=not re.sub(r"\bauto\b|\(void\)\s*\w+|[\s{};)]", "", statements),
            parameters=tuple(_parameters(self._text[call.end() : position - 1])),
            types=tuple(types),
            at=self._at(call.start()),
        )
        return entry, body


def _parameters(text: str) -> Iterator[Parameter]:
    parts = [""]
    depth = 0
    for character in text:
        depth += (character in "(<[") - (character in ")>]")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    for index, part in enumerate(parts):
        part = " ".join(
            re.sub(r"\[\[.*?\]\]|__attribute__\s*\(\(\s*\w*unused\w*\s*\)\)|=.*", "", part, flags=re.S).split()
        )
        if part in ("", "void"):
            continue
        match = re.fullmatch(r"(.*[\w>*&])\s*(?<![\w:])(\w+)\s*(\[[^\]]*\])?", part)
        if match and match[2] not in _TYPE_WORDS and re.sub(r"\b(const|struct|__\w+__)", "", match[1]).strip():
            yield Parameter(match[1] + ("*" if match[3] else ""), match[2])
        else:
            yield Parameter(part, f"arg{index}")
