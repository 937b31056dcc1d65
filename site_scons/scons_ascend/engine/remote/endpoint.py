"""Where the server is and how to talk to it. All of this is checked before anything is sent."""

from __future__ import annotations

import ipaddress
import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.manifest.variables import TOKEN_VARIABLE, Variables, take_token

_URL = re.compile(
    r"(?P<scheme>grpcs?)://"
    r"(?P<host>[A-Za-z0-9][A-Za-z0-9._-]*|\[[0-9A-Fa-f:.]+\])"  # a name, or an IPv6 address in brackets
    r"(?::(?P<port>[0-9]{1,5}))?/?"
)
_DEFAULT_PORTS = {"grpc": 80, "grpcs": 443}
_VISIBLE_ASCII = re.compile(r"[!-~]*")


class PlatformProperty(NamedTuple):
    """Something that a worker must have, such as OSFamily=linux."""

    name: str
    value: str


class Endpoint(NamedTuple):
    #: The host and the port.
    address: str
    uses_tls: bool
    #: The certificates to trust, or None for gRPC's own.
    certificates: bytes | None
    platform: list[PlatformProperty]


def endpoint_of(variables: Variables) -> Endpoint:
    url = _URL.fullmatch(variables.remote)
    if not url:
        raise _bad_url()
    port = int(url["port"] or _DEFAULT_PORTS[url["scheme"]])
    if not 0 < port < 65536:
        raise _bad_url()
    uses_tls = url["scheme"] == "grpcs"
    _check_token(url["host"], uses_tls)
    _check_variables(variables, uses_tls)

    certificates = None
    if variables.remote_ca:
        certificates = _read_certificates(variables.remote_ca)
    platform = _parse_platform(variables.remote_platform)
    _check_packages()
    return Endpoint(address=f"{url['host']}:{port}", uses_tls=uses_tls, certificates=certificates, platform=platform)


def _bad_url() -> AscendError:
    """The error does not repeat the URL, because that may hold a password."""
    fix = "Write it like grpcs://host:443 or grpc://host:50051.\n"
    fix += f"An instance goes in remote_instance=, and a token in the environment variable {TOKEN_VARIABLE}."
    return AscendError("the URL of remote= is not understood", fix=fix)


def _check_token(host: str, uses_tls: bool) -> None:
    token = take_token()
    if not _VISIBLE_ASCII.fullmatch(token):
        message = f"{TOKEN_VARIABLE} holds a space or a character that is not ASCII"
        raise AscendError(message, fix="Set the token alone.")
    if token and not uses_tls and not _is_loopback(host):
        fix = f"Use grpcs://, or unset {TOKEN_VARIABLE}."
        raise AscendError(f"the token would go to {host} without TLS", fix=fix)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _check_variables(variables: Variables, uses_tls: bool) -> None:
    if variables.remote_ca and not uses_tls:
        raise AscendError("remote_ca= is set, but grpc:// has no TLS", fix="Use grpcs://.")
    if variables.remote_cann and not os.path.isabs(variables.remote_cann):
        message = f"remote_cann={variables.remote_cann} is relative"
        raise AscendError(message, fix="Give the workers' whole path.")
    if not variables.remote_instance.isprintable() or not variables.remote_platform.isprintable():
        message = "remote_instance= or remote_platform= is not printable text"
        raise AscendError(message, fix="Write them in UTF-8.")


def _read_certificates(path: str) -> bytes:
    fix = "Name the PEM file of the authority that signed the server's certificate."
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise AscendError(f"cannot read remote_ca={path}: {error.strerror}", fix=fix) from None
    if b"-----BEGIN CERTIFICATE-----" not in data:
        raise AscendError(f"remote_ca={path} holds no certificate", fix=fix)
    return data


def _parse_platform(text: str) -> list[PlatformProperty]:
    """The protocol wants the properties sorted by name and then by value. It allows a name twice."""
    properties = set()
    for item in text.split(","):
        if not item.strip():
            continue
        name, equals_sign, value = item.partition("=")
        if not name.strip() or not equals_sign:
            fix = "Write it like OSFamily=linux,cann=9.1."
            raise AscendError(f"remote_platform={text} is not understood", fix=fix)
        properties.add(PlatformProperty(name=name.strip(), value=value.strip()))
    return sorted(properties)


def _check_packages() -> None:
    for package in ("grpc", "buildgrid", "buildgrid.common"):
        if not find_spec(package):
            fix = "Run: pip install 'scons-ascend[remote]'"
            raise AscendError("remote= needs gRPC and the protocol's bindings", fix=fix)
