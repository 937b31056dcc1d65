"""What a kernel source declares: its entries, their parameters, its type and its tiling keys.

The text is normally the preprocessor's output, so that macros and conditions are already decided.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from scons_ascend.errors import Position
from scons_ascend.formats.cxx.kernel_functions import (
    KernelFunction,
    TypeMark,
    find_kernels,
    index_of_body,
    namespaces_of,
    type_attributes,
    type_macros,
)
from scons_ascend.formats.cxx.lexer import Source, has_word
from scons_ascend.formats.cxx.parameters import Parameter as Parameter
from scons_ascend.formats.cxx.parameters import read_parameters
from scons_ascend.formats.cxx.tokens import Tokenizer, integer_value

if TYPE_CHECKING:
    from scons_ascend.formats.cxx.template_keys import TemplateKey
    from scons_ascend.formats.cxx.tiling_structs import RegisteredStruct

#: The names whose use makes the cores of a kernel wait for each other.
SYNCHRONISING_NAMES = (
    "CrossCoreSetFlag",
    "CrossCoreWaitFlag",
    "SyncAll",
    "IBSet",
    "IBWait",
    "ffts_cross_core_sync",
    "wait_flag_dev",
    "REGIST_MATMUL_OBJ",
    "KfcServer",
    "KfcCommClient",
)
#: The names whose use needs a cube core.
MATRIX_NAMES = ("Mmad", "REGIST_MATMUL_OBJ", "MatmulType", "KfcServer", "KfcCommClient")
_FFTS_SETTERS = ("set_ffts_base_addr", "SetSyncBaseAddr")

# Plain kernels seldom need these, so they are compiled on first use.
_TEMPLATE_OF_ONE_NUMBER = r"\btemplate\s*<(?!\s*(?:typename|class)\b)[^,<>]+>"
_KEY_TEST = r"\b(?:g_tilingKey|TILING_KEY_VAR)\s*==\s*(?P<word>[\w']*)|\bTILING_KEY_IS\s*(?=\()"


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
    #: Whether it is a template with one parameter that is no type, and so could take a tiling key.
    takes_one_number: bool = False
    #: For a template that has been made launchable, each tiling key with the text of its template arguments.
    instances: tuple[tuple[int, str], ...] = ()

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
    #: Whether it needs a cube core.
    multiplies_matrices: bool = False
    template_keys: tuple[TemplateKey, ...] = ()
    tiling_structs: tuple[RegisteredStruct, ...] = ()

    def joined(self, other: KernelDeclarations) -> KernelDeclarations:
        """Add another core's view of the same source."""
        entries = {(entry.full_name, entry.parameters): entry for entry in self.entries}
        for entry in other.entries:
            signature = (entry.full_name, entry.parameters)
            known = entries.get(signature, entry)
            types = tuple(dict.fromkeys(known.types + entry.types))
            entries[signature] = known._replace(types=types, is_empty=known.is_empty and entry.is_empty)
        return KernelDeclarations(
            entries=tuple(entries.values()),
            types=tuple(dict.fromkeys(self.types + other.types)),
            keys=tuple(dict.fromkeys(self.keys + other.keys)),
            synchronises=self.synchronises or other.synchronises,
            sets_ffts=self.sets_ffts or other.sets_ffts,
            multiplies_matrices=self.multiplies_matrices or other.multiplies_matrices,
            template_keys=tuple(dict.fromkeys(self.template_keys + other.template_keys)),
            tiling_structs=tuple(dict.fromkeys(self.tiling_structs + other.tiling_structs)),
        )

    def all_types(self) -> list[Declared]:
        types = list(self.types)
        for entry in self.entries:
            types += entry.types
        return types


def from_json(data: bytes, name_of: Callable[[str], str]) -> KernelDeclarations:
    """Read what ``json.dumps`` made of declarations, and pass their file names through ``name_of``."""
    from scons_ascend.formats.cxx.template_keys import TemplateKey, TensorCondition
    from scons_ascend.formats.cxx.tiling_structs import RegisteredStruct

    def position(row: Sequence[Any]) -> Position:
        at = Position(*row)
        return at._replace(file=name_of(at.file))

    def declared(row: Sequence[Any]) -> Declared:
        raw = Declared(*row)
        return raw._replace(at=position(raw.at))

    def entry(row: Sequence[Any]) -> Entry:
        raw = Entry(*row)
        parameters = tuple(Parameter(*parameter) for parameter in raw.parameters)
        types = tuple(map(declared, raw.types))
        return raw._replace(parameters=parameters, types=types, at=position(raw.at), instances=())

    def template_key(row: Sequence[Any]) -> TemplateKey:
        raw = TemplateKey(*row)
        conditions = tuple(TensorCondition(*condition) for condition in raw.conditions)
        return raw._replace(arguments=tuple(raw.arguments), at=position(raw.at), conditions=conditions)

    found = KernelDeclarations(*json.loads(data))
    return found._replace(
        entries=tuple(map(entry, found.entries)),
        types=tuple(map(declared, found.types)),
        keys=tuple((key, position(at)) for key, at in found.keys),
        template_keys=tuple(map(template_key, found.template_keys)),
        tiling_structs=tuple(RegisteredStruct(*row) for row in found.tiling_structs),
    )


def without_noise(text: str) -> str:
    """Return a text in which comments and literals hold no words."""
    return Source.from_file(text).code


def read_preprocessed(text: str, name_of: Callable[[str], str | None]) -> KernelDeclarations:
    """Read the parts of a preprocessor's output that came from files for which ``name_of`` has a name."""
    from scons_ascend.formats.cxx.line_markers import select_files
    from scons_ascend.formats.cxx.template_keys import template_keys_in
    from scons_ascend.formats.cxx.tiling_structs import registered_structs_in

    source = select_files(text, name_of)
    # These two are read from what the vendor's macros leave in a scan.
    return declarations_in(source)._replace(
        template_keys=template_keys_in(source), tiling_structs=registered_structs_in(source)
    )


def read_source(text: str, path: str) -> KernelDeclarations:
    """Read a file as it is written. Its preprocessor lines are ignored."""
    return declarations_in(Source.from_file(text, path))


def declarations_in(source: Source) -> KernelDeclarations:
    tokenizer = Tokenizer(source)
    kernels = [kernel for kernel in find_kernels(tokenizer) if kernel.name and kernel.body]

    own_macros: list[list[TypeMark]] = [[] for _ in kernels]
    shared_macros = []
    for macro in type_macros(tokenizer.code):
        index = index_of_body(kernels, macro.span.start)
        if index is None:
            shared_macros.append(macro)
        else:
            own_macros[index].append(macro)

    entries = []
    for kernel, namespace, macros in zip(kernels, namespaces_of(tokenizer, kernels), own_macros, strict=True):
        entries.append(_entry(tokenizer, kernel, namespace, macros))
    return KernelDeclarations(
        entries=tuple(entries),
        types=_declared(source, shared_macros, "macro"),
        keys=tuple(_tested_keys(tokenizer)),
        synchronises=has_word(tokenizer.code, SYNCHRONISING_NAMES),
        sets_ffts=has_word(tokenizer.code, _FFTS_SETTERS),
        multiplies_matrices=has_word(tokenizer.code, MATRIX_NAMES),
    )


def _entry(tokenizer: Tokenizer, kernel: KernelFunction, namespace: str, macros: Sequence[TypeMark]) -> Entry:
    assert kernel.name
    source, code = tokenizer.source, tokenizer.code
    attributes = type_attributes(code, kernel.head)
    head = code[kernel.head.start : kernel.name.start]
    is_template = has_word(head, ["template"])
    return Entry(
        name=kernel.name.text,
        namespace=namespace,
        is_template=is_template,
        takes_one_number=is_template and bool(re.search(_TEMPLATE_OF_ONE_NUMBER, head)),
        is_empty=_is_empty(code, kernel.body, macros),
        parameters=read_parameters(tokenizer, kernel.parameters),
        types=_declared(source, attributes, "attribute") + _declared(source, macros, "macro"),
        at=source.position(kernel.name.start),
    )


def _declared(source: Source, marks: Sequence[TypeMark], form: str) -> tuple[Declared, ...]:
    declared = []
    for mark in marks:
        if mark.is_readable:
            declared.append(Declared(mark.type, mark.key, source.position(mark.span.start), form))
    return tuple(declared)


def _is_empty(code: str, body: range, macros: Sequence[TypeMark]) -> bool:
    """Tell whether a body does nothing but declare a type and mark parameters as unused."""
    pieces = []
    position = body.start
    for macro in macros:
        if macro.is_readable:
            pieces.append(code[position : macro.span.start])
            position = macro.span.stop
    pieces.append(code[position : body.stop])
    statements = re.sub(r"\(void\)\s*\w+", "", "".join(pieces))
    return not "".join(statements.split()).strip("{};")


def _tested_keys(tokenizer: Tokenizer) -> Iterator[tuple[int | str, Position]]:
    code = tokenizer.code
    if "g_tilingKey" not in code and "TILING_KEY_" not in code:
        return
    position = 0
    while match := re.compile(_KEY_TEST).search(code, position):
        position = match.end()
        text = match["word"] or ""
        start = position - len(text)
        if not text and code.startswith("(", start):
            position = tokenizer.group_end(start)
            text = code[start + 1 : position - 1]
        number = integer_value(text)
        key = " ".join(text.split()) if number is None else number
        yield key, tokenizer.source.position(start)
