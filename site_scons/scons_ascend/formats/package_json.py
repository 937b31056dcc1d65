"""Typed access to a JSON file of an operator package. A wrong value is an error that names the file and the key."""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple, TypeVar

from scons_ascend.errors import AscendError, Position

_TYPE_NAMES: dict[type, str] = {str: "text", int: "an integer", list: "a list", dict: "an object"}

_T = TypeVar("_T")


class JsonValue(NamedTuple):
    """A value that knows where it stands. `data` is None if the value is null or absent."""

    data: object
    file: Path
    #: The way from the top of the file, such as `kernelList[2].kernelName`.
    place: str = ""

    @property
    def present(self) -> bool:
        return self.data is not None

    def member(self, key: str) -> JsonValue:
        members = self.required(dict)
        place = f"{self.place}.{key}" if self.place else key
        return JsonValue(members.get(key), self.file, place)

    def members(self) -> dict[str, JsonValue]:
        return {key: self.member(key) for key in self.required(dict)}

    def elements(self) -> list[JsonValue]:
        elements = []
        for index, data in enumerate(self.required(list)):
            elements.append(JsonValue(data, self.file, f"{self.place}[{index}]"))
        return elements

    def required(self, wanted: type[_T]) -> _T:
        if self.data is None:
            raise self._error("is missing")
        # isinstance would accept true and false as integers.
        if type(self.data) is not wanted:
            raise self._error(f"must be {_TYPE_NAMES[wanted]}")
        return self.data

    def optional(self, wanted: type[_T]) -> _T | None:
        if self.data is None:
            return None
        return self.required(wanted)

    def _error(self, complaint: str) -> AscendError:
        subject = f"'{self.place}'" if self.place else "its top level"
        return _damaged(f"{subject} {complaint}", Position(str(self.file)))


def read(file: Path) -> JsonValue:
    try:
        return JsonValue(json.loads(file.read_bytes()), file)
    except json.JSONDecodeError as error:
        raise _damaged(f"it is not JSON ({error.msg})", Position(str(file), error.lineno, error.colno)) from None
    except (ValueError, RecursionError) as error:
        raise _damaged(f"it is not JSON ({error})", Position(str(file))) from None


def _damaged(reason: str, at: Position) -> AscendError:
    return AscendError(f"this file is damaged: {reason}", at, "Install or build the operator package again.")
