"""The chips that the toolchain files know, and the one place where their names are normalised."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.model import Located, Soc, Toolchain


class Catalog(NamedTuple):
    """Keys are lower case."""

    toolchains: dict[str, Toolchain]
    socs: dict[str, Soc]
    #: Names that stand for one SoC when building, and for its product line in a ``socs`` filter.
    aliases: dict[str, str]
    #: Other spellings of one SoC.
    synonyms: dict[str, str]
    #: Names that are refused, with the readings to choose from.
    ambiguous: dict[str, tuple[str, ...]]
    digest: str

    def look_up(self, text: str) -> Soc | None:
        """Return the SoC of a name, even an ambiguous one. The vendor's prefix may be left out."""
        for name in (text.lower(), "ascend" + text.lower()):
            if soc := self.socs.get(self.aliases.get(name) or self.synonyms.get(name) or name):
                return soc
        return None

    def find(self, text: str, at: Position | None = None) -> Soc:
        name = text.strip().lower()
        if name in self.ambiguous:
            readings = [(choice, soc) for choice in self.ambiguous[name] if (soc := self.look_up(choice))]
            fix = "\n".join(f"Write {choice} for the {soc.line} chip ({soc.family})." for choice, soc in readings)
            raise AscendError(f"the SoC name '{text}' is ambiguous", at, fix)
        if found := self.look_up(name):
            return found
        near = suggest(text, [*self.aliases, *(soc.spelling for soc in self.socs.values())])
        more = "'scons-ascend socs' lists them. A toolchain file of your own can add one."
        raise AscendError(f"no toolchain file knows the SoC '{text}'", at, f"{near}\n{more}")

    def matches(self, soc: Soc, words: Iterable[Located]) -> bool:
        """Tell whether a ``socs`` filter admits a SoC. Every word is checked, so that a typo never hides."""
        found = [(word.text.strip().lower(), self.find(*word)) for word in words]
        return any(
            other == soc or (other.line == soc.line and (name in self.aliases or "ascend" + name in self.aliases))
            if name not in self.socs
            else other == soc
            for name, other in found
        )
