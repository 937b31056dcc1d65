"""Which binaries an operator type has. Each goes with one combination of dtypes and formats."""

from __future__ import annotations

import configparser
import json
import os
from typing import Any, NamedTuple

from scons_ascend.errors import AscendError, Position
from scons_ascend.formats.operator_binary import TWIN_SUFFIX
from scons_ascend.rules.operator.bundle import bundle_for_planner
from scons_ascend.rules.operator.resolved import Operator

_FORMAT_MATCH_MODES = {"agnostic": "FormatAgnostic", "default": "FormatDefault", "fixed": "FormatFixed"}


class Binary(NamedTuple):
    name: str
    #: The text of the parameter file that opc gets.
    parameters: str
    is_twin: bool


def binaries_of(operator: Operator, operator_type: str, generated_list: str, has_twins: bool) -> list[Binary]:
    """``generated_list`` is the generators' bundle. A list in the operator's own folder takes its place."""
    lists = _own_lists(operator, operator_type)
    if not lists:
        lists = [json.loads(data) for data in bundle_for_planner(operator.plan, generated_list).values()]
    binaries = []
    for listing in lists:
        for item in listing["op_list"]:
            if operator.keys.format_match:
                _set_format_match(item, _FORMAT_MATCH_MODES[operator.keys.format_match])
            binaries.append(_binary(listing, item, is_twin=False))
            if has_twins:
                binaries.append(_binary(listing, item, is_twin=True))
    return binaries


def key_mode_flags(operator: Operator, operator_type: str) -> list[str]:
    """Return how opc is to write simplified keys. With the mode None, the operator has a function for that."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    for path in _config_files(operator, "_simplified_key.ini"):
        try:
            parser.read_string(os.fsdecode(operator.plan.tracker.read(path) or b""))
        except configparser.Error as error:
            raise AscendError(f"cannot read this file: {error.message}", Position(path)) from None
    mode = parser.get(operator_type, "default", fallback="0")
    mode = parser.get(operator_type, _soc(operator), fallback=mode)
    if mode == "None":
        return []
    return [f"--simplified_key_mode={mode}"]


def _binary(listing: dict[str, Any], item: dict[str, Any], is_twin: bool) -> Binary:
    name = item["bin_filename"]
    if is_twin:
        name += TWIN_SUFFIX
    parameters = {**listing, "op_list": [{**item, "bin_filename": name}]}
    return Binary(name, json.dumps(parameters, indent=2), is_twin)


def _set_format_match(item: dict[str, Any], mode: str) -> None:
    for parameter in (*item.get("inputs", ()), *item.get("outputs", ())):
        for tensor in parameter if isinstance(parameter, list) else [parameter]:
            if tensor:
                tensor["format_match_mode"] = mode


def _own_lists(operator: Operator, operator_type: str) -> list[dict[str, Any]]:
    lists = []
    for path in _config_files(operator, "_binary.json"):
        try:
            listing = json.loads(operator.plan.tracker.read(path) or b"")
            is_for_this_type = listing["op_type"] == operator_type
            has_plain_names = all(item["bin_filename"].isidentifier() for item in listing["op_list"])
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            at = Position(path, getattr(error, "lineno", 0))
            fix = "It needs 'op_type' and 'op_list', and each item of that needs 'bin_filename'."
            raise AscendError(f"this is no list of binaries: {error}", at, fix) from None
        if not has_plain_names:
            raise AscendError("a 'bin_filename' is no C name", Position(path), "Use letters, digits and '_'.")
        if is_for_this_type:
            lists.append(listing)
    return lists


def _config_files(operator: Operator, ending: str) -> list[str]:
    return [path for path in operator.files.configuration if path.endswith(ending)]


def _soc(operator: Operator) -> str:
    return operator.plan.toolchain.packages[operator.plan.config.soc.line].soc
