"""Values as bytes, for the build folder. Reading them gives data, and runs no code that the bytes choose.

A value is made of what ``marshal`` can store, and of this package's NamedTuples. A container that has such a record
anywhere inside it is stored as ``(..., name of its type, items)``. A dict's items are its keys, then its values.
All others are stored as they are, so that ``marshal`` alone reads most of a value.
"""

import importlib
import marshal
from functools import cache
from typing import Any

_TAG = ...
_PACKAGE = "scons_ascend."
_SCALARS = (str, int, float, bool, bytes, type(None))
_CONTAINERS = {"tuple": tuple, "list": list, "set": set, "frozenset": frozenset, "dict": dict}


def to_bytes(value: object) -> bytes:
    """Equal values may give different bytes, as marshal notes which objects are shared."""
    return marshal.dumps(_stored_form(value))


def from_bytes(data: bytes) -> Any:
    """Raise ValueError if the bytes are not what ``to_bytes`` gives."""
    try:
        return _value_of(marshal.loads(data))
    except (EOFError, TypeError, ImportError, AttributeError) as error:
        raise ValueError(str(error)) from None


def _stored_form(value: Any) -> Any:
    """Return the value itself if it has no record inside it."""
    value_type: type = type(value)
    if value_type in _SCALARS:
        return value
    if _is_record_type(value_type):
        return (_TAG, _record_name(value_type), [_stored_form(field) for field in value])
    if value_type not in _CONTAINERS.values():
        raise TypeError(f"a {value_type.__name__} cannot be stored; use a NamedTuple")
    items = value
    if value_type is dict:
        items = [*value, *value.values()]
    stored_items = [_stored_form(item) for item in items]
    if any(map(_is_tagged, stored_items)):
        return (_TAG, value_type.__name__, stored_items)
    return value


def _value_of(stored: Any) -> Any:
    if not _is_tagged(stored):
        return stored
    _, type_name, stored_items = stored
    items = list(map(_value_of, stored_items))
    if type_name == "dict":
        size = len(items) // 2
        return dict(zip(items[:size], items[size:], strict=True))
    if type_name in _CONTAINERS:
        return _CONTAINERS[type_name](items)
    return _record_type(type_name)._make(items)


def _is_tagged(stored: Any) -> bool:
    return type(stored) is tuple and len(stored) == 3 and stored[0] is _TAG


def _is_record_type(candidate: Any) -> bool:
    return issubclass(candidate, tuple) and candidate.__module__.startswith(_PACKAGE)


@cache
def _record_name(record_type: type) -> str:
    """Each type has one name object, which marshal then writes only once."""
    return f"{record_type.__module__.removeprefix(_PACKAGE)}:{record_type.__name__}"


@cache
def _record_type(name: str) -> Any:
    module_name, _, class_name = name.partition(":")
    candidate = getattr(importlib.import_module(_PACKAGE + module_name), class_name)
    if _is_record_type(candidate):
        return candidate
    raise ValueError(f"{name} is not a record of this package")
