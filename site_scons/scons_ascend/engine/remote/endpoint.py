"""Where the server is and how to talk to it, checked before anything is sent."""

from __future__ import annotations

import ipaddress
import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.manifest.variables import TOKEN_VARIABLE, Variables, take_token

_URL = re.compile(r"(grpcs?)://([A-Za-z0-9][A-Za-z0-9._-]*|\[[0-9A-Fa-f:.]+\])(?::([0-9]{1,5}))?/?")


class Endpoint(NamedTuple):
    address: str
    is_secure: bool
    #: The certificates to trust, or None for gRPC's own.
    authorities: bytes | None
    properties: tuple[tuple[str, str], ...]


def endpoint_of(variables: Variables) -> Endpoint:
    match = _URL.fullmatch(variables.remote)
    if not match or not 0 < int(match[3] or 1) < 65536:
        # The text is not repeated, as it may hold a password.
        fix = "Write it like grpcs://host:443 or grpc://host:50051.\n"
        fix += f"An instance goes in remote_instance=, and a token in the environment variable {TOKEN_VARIABLE}."
        raise AscendError("the URL of remote= is not understood", fix=fix)
    scheme, host, port = match.groups()
    is_secure = scheme == "grpcs"
    if not re.fullmatch(r"[!-~]*", take_token()):
        raise AscendError(
            f"{TOKEN_VARIABLE} holds a space or a character that is not ASCII", fix="Set the token alone."
        )
    if take_token() and not is_secure and not _is_loopback(host):
        fix = f"Use grpcs://, or unset {TOKEN_VARIABLE}."
        raise AscendError(f"the token would go to {host} without TLS", fix=fix)
    if variables.remote_ca and not is_secure:
        raise AscendError("remote_ca= is set, but grpc:// has no TLS", fix="Use grpcs://.")
    if variables.remote_cann and not os.path.isabs(variables.remote_cann):
        raise AscendError(f"remote_cann={variables.remote_cann} is relative", fix="Give the workers' whole path.")
    if not (variables.remote_instance + variables.remote_platform).isprintable():
        raise AscendError("remote_instance= or remote_platform= is not printable text", fix="Write them in UTF-8.")
    authorities = _certificates(variables.remote_ca) if variables.remote_ca else None
    properties = _properties(variables.remote_platform)
    if not all(map(find_spec, ("grpc", "buildgrid", "buildgrid.common"))):
        raise AscendError(
            "remote= needs gRPC and the protocol's bindings", fix="Run: pip install 'scons-ascend[remote]'"
        )
    return Endpoint(f"{host}:{port or (443 if is_secure else 80)}", is_secure, authorities, properties)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _certificates(path: str) -> bytes:
    fix = "Name the PEM file of the authority that signed the server's certificate."
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise AscendError(f"cannot read remote_ca={path}: {error.strerror}", fix=fix) from None
    if b"-----BEGIN CERTIFICATE-----" not in data:
        raise AscendError(f"remote_ca={path} holds no certificate", fix=fix)
    return data


def _properties(text: str) -> tuple[tuple[str, str], ...]:
    """The protocol wants them sorted by name and then by value, and allows a name twice."""
    pairs = [item.partition("=") for item in text.split(",") if item.strip()]
    if not all(name.strip() and sign for name, sign, _ in pairs):
        raise AscendError(f"remote_platform={text} is not understood", fix="Write it like OSFamily=linux,cann=9.1.")
    return tuple(sorted({(name.strip(), value.strip()) for name, _, value in pairs}))
