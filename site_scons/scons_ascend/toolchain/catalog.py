"""The chips that the toolchain files know, and the one place where their names are normalised."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.files import stored_values
from scons_ascend.model import Located, Soc, Toolchain


def full_names(text: str) -> tuple[str, ...]:
    """Return the names that a text may mean, in lower case. The vendor's prefix may be left out."""
    name = text.lower()
    return (name, f"ascend{name}")


@cache
def _read_toolchain(stored: bytes) -> Toolchain:
    toolchain: Toolchain = stored_values.from_bytes(stored)
    return toolchain


class Catalog(NamedTuple):
    """All that the toolchain files say. Names of SoCs are in lower case."""

    #: The toolchain of each family. It stays as bytes until it is asked for, since most builds need only one.
    stored_toolchains: dict[str, bytes]
    #: The same for run_mode=emu, for the families that have an emulation.
    stored_emulations: dict[str, bytes]
    socs: dict[str, Soc]
    #: Names that stand for one SoC when building, and for its product line in a ``socs`` filter.
    aliases: dict[str, str]
    #: Other spellings of one SoC.
    synonyms: dict[str, str]
    #: Names that are refused, with the names to choose from instead.
    ambiguous: dict[str, tuple[str, ...]]
    #: Aliases that other chips are called too, with the names to choose from instead.
    doubtful: dict[str, tuple[str, ...]]
    #: Chips that exist and cannot be built for, with the reason.
    unsupported: dict[str, str]
    digest: str
    #: What the project's own files hold in vain, ready to print.
    warnings: tuple[str, ...] = ()

    def toolchain_of(self, soc: Soc) -> Toolchain:
        return _read_toolchain(self.stored_toolchains[soc.family])

    def toolchain_for(self, soc: Soc, run_mode: str) -> Toolchain:
        """Return the toolchain that builds for a SoC in a run mode."""
        toolchain = self.toolchain_of(soc)
        if run_mode != "emu" or not toolchain.needs_toolkit:
            return toolchain
        if soc.family not in self.stored_emulations:
            lines = dict.fromkeys(each.line for each in self.socs.values() if each.family in self.stored_emulations)
            fix = f"It models {', '.join(lines)}. Name one of those with soc=, or use run_mode=sim for this chip."
            raise AscendError(f"run_mode=emu has no model of {soc.spelling}", fix=fix)
        return _read_toolchain(self.stored_emulations[soc.family])

    @property
    def toolchains(self) -> dict[str, Toolchain]:
        """The toolchain of each family."""
        return {family: _read_toolchain(stored) for family, stored in self.stored_toolchains.items()}

    def socs_of(self, family: str) -> list[Soc]:
        """Return the SoCs of a family, in the order of its toolchain file."""
        return [soc for soc in self.socs.values() if soc.family == family]

    def cpu_soc(self) -> Soc:
        """Return the first SoC that needs no toolkit. It is ``host``, unless a project adds one."""
        for soc in self.socs.values():
            if not self.toolchain_of(soc).needs_toolkit:
                return soc
        fix = "Set 'device: false' in the project's toolchain file for the CPU."
        raise AscendError("no toolchain file builds for the CPU", fix=fix)

    def cpu_toolchain(self) -> Toolchain:
        """Return the toolchain that builds for the CPU."""
        return self.toolchain_of(self.cpu_soc())

    def look_up(self, text: str) -> Soc | None:
        """Return the SoC of a name, even of an ambiguous one, or None if the name is unknown."""
        for name in full_names(text):
            soc_name = self.aliases.get(name) or self.synonyms.get(name) or name
            if soc_name in self.socs:
                return self.socs[soc_name]
        return None

    def find(self, text: str, at: Position | None = None) -> Soc:
        """Return the SoC of a name that a user typed. An unknown or ambiguous name is an error."""
        name = text.strip().lower()
        if name in self.ambiguous:
            raise AscendError(f"the SoC name '{text}' is ambiguous", at, self._readings(self.ambiguous[name]))
        soc = self.look_up(name)
        if soc is None:
            raise AscendError(f"no toolchain file knows the SoC '{text}'", at, self.fix_for_unknown(text))
        return soc

    def other_readings(self, text: str) -> str:
        """If a name is a doubtful one, say what to write for each chip that it may mean."""
        for name in full_names(text.strip()):
            if name in self.doubtful and name not in self.socs:
                return self._readings(self.doubtful[name])
        return ""

    def fix_for_unknown(self, text: str) -> str:
        for name in full_names(text.strip()):
            if name in self.unsupported:
                return f"{self.unsupported[name]}\nA toolchain file of your own can add it."
        spellings = [soc.spelling for soc in self.socs.values()]
        choices = [name for name in (*self.aliases, *spellings) if not self._is_unclear(name)]
        plain, prefixed = full_names(text)
        similar = suggest(prefixed if plain[:1].isdigit() else plain, choices)
        return f"{similar}\n'scons-ascend socs' lists them. A toolchain file of your own can add one."

    def matches(self, soc: Soc, words: Iterable[Located]) -> bool:
        """Tell whether a ``socs`` filter admits a SoC."""
        admitted = False
        # The loop does not stop at the first match, so that a typo in a later name is reported.
        for word in words:
            named = self.find(word.text, word.at)
            if named == soc or (named.line == soc.line and self._stands_for_line(word.text)):
                admitted = True
        return admitted

    def _stands_for_line(self, text: str) -> bool:
        """Tell whether a name in a filter means a product line. A SoC's own name never does."""
        name = text.strip().lower()
        if name in self.socs:
            return False
        return any(full_name in self.aliases for full_name in full_names(name))

    def _is_unclear(self, name: str) -> bool:
        return name.lower() in self.ambiguous or name.lower() in self.doubtful

    def _readings(self, choices: Iterable[str]) -> str:
        lines = []
        for choice in choices:
            soc = self.look_up(choice)
            if soc:
                lines.append(f"Write {choice} for the {soc.line} chip ({soc.family}).")
        return "\n".join(lines)
