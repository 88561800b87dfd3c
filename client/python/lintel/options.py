"""The `lintel` command's rules for the address, the token, the timeout and TLS."""

import codecs
import ipaddress
import os
import re
import ssl

import grpc

from lintel.errors import InvalidArgumentError
from lintel.files import FilePath, read_file

_MAX_TOKEN_FILE_BYTES = 4096
_MAX_PEM_BYTES = 1 << 20
_MAX_TIMEOUT_SECONDS = 7 * 24 * 3600
_UNIT_SECONDS = {None: 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


def find_token(token: str | None, token_file: FilePath | None) -> str:
    """An empty `token` is an error, so that a door never falls back on the admin's token."""
    if token is not None and token_file is not None:
        raise InvalidArgumentError("BAD_TOKEN", "Give either a token or its file, not both.")
    if token is None and token_file is None:
        token = os.environ.get("LINTEL_TOKEN") or None
    if token is None:
        default = os.environ.get("LINTEL_TOKEN_FILE") or "data/admin.token"
        token = _read_token(default if token_file is None else token_file)
    if not re.fullmatch(r"[!-~]{1,1024}", token.strip()):
        raise InvalidArgumentError(
            "BAD_TOKEN", "That is not a token. A token is one word, as in the server's admin.token."
        )
    return token.strip()


def _read_token(path: FilePath) -> str:
    try:
        data = read_file(path, _MAX_TOKEN_FILE_BYTES)
    except InvalidArgumentError as error:
        raise InvalidArgumentError(
            "NO_TOKEN",
            f"{error.message} A token is needed: give token or token_file, or set LINTEL_TOKEN. "
            "A server's first start writes admin.token to its data folder.",
        ) from None
    # PowerShell's ">" writes UTF-16.
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if wide else "utf-8-sig", errors="replace")


def find_timeout(seconds: float | None) -> float:
    if seconds is None:
        text = os.environ.get("LINTEL_TIMEOUT") or "30"
        parts = re.fullmatch(r"(\d*\.?\d+)(ms|s|m|h|d)?", text)
        seconds = float(parts[1]) * _UNIT_SECONDS[parts[2]] if parts else 0
    if not 0 < seconds <= _MAX_TIMEOUT_SECONDS:
        raise InvalidArgumentError(
            "BAD_TIMEOUT",
            "The timeout, or LINTEL_TIMEOUT, must be a number of seconds above 0 and up to a week.",
        )
    return seconds


def is_loopback(address: str) -> bool:
    """Names are not resolved: one that points to this machine today may not tomorrow."""
    parts = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):(\d{1,5})", address, re.ASCII)
    if parts and 0 < int(parts[3]) <= 65535:
        try:
            if parts[1]:
                return ipaddress.IPv6Address(parts[1]) == ipaddress.IPv6Address("::1")
            return ipaddress.IPv4Address(parts[2]).is_loopback
        except ValueError:
            if parts[2]:
                return parts[2].lower() == "localhost"
    # The address is not quoted, since it may be a token in the wrong place.
    raise InvalidArgumentError(
        "BAD_ADDRESS", "Write the server's address as host:port: 127.0.0.1:50051 or [::1]:50051."
    )


def find_credentials(
    address: str,
    ca_file: FilePath | None,
    cert_file: FilePath | None,
    key_file: FilePath | None,
    plaintext: bool | None,
) -> grpc.ChannelCredentials | None:
    """None means plaintext, which leaves this machine only on request."""
    loopback = is_loopback(address)
    ca_file = ca_file or os.environ.get("LINTEL_CA")
    cert_file = cert_file or os.environ.get("LINTEL_CERT")
    key_file = key_file or os.environ.get("LINTEL_KEY")
    # Parsed as text, so that the string "false" from a config file does not count as true.
    plaintext = _is_yes(os.environ.get("LINTEL_PLAINTEXT", "") if plaintext is None else plaintext)
    if bool(cert_file) != bool(key_file):
        raise _bad_tls("Give a client certificate together with its key.")
    if plaintext and (ca_file or cert_file):
        raise _bad_tls("Give either TLS files or plaintext, not both.")
    if os.environ.get("LINTEL_PIN") and not (ca_file or plaintext):
        raise _bad_tls(
            "LINTEL_PIN is set, but gRPC for Python cannot pin a certificate. Give ca_file."
        )
    if plaintext or (loopback and not ca_file and not cert_file):
        return None
    # Left to itself, gRPC trusts the authorities that it ships with, and not the system's.
    ca_file = ca_file or ssl.get_default_verify_paths().cafile
    return grpc.ssl_channel_credentials(
        _read_pem(ca_file, b"CERTIFICATE-----", "a CA certificate"),
        _read_pem(key_file, b"PRIVATE KEY-----", "a private key"),
        _read_pem(cert_file, b"CERTIFICATE-----", "a certificate"),
    )


def _is_yes(plaintext: str | bool) -> bool:
    word = str(plaintext).lower()
    if word not in ("1", "true", "yes", "on", "", "0", "false", "no", "off"):
        raise _bad_tls("Set plaintext, or LINTEL_PLAINTEXT, to 1 or 0.")
    return word in ("1", "true", "yes", "on")


def _read_pem(path: FilePath | None, marker: bytes, what: str) -> bytes | None:
    if not path:
        return None
    try:
        pem = read_file(path, _MAX_PEM_BYTES)
    except InvalidArgumentError:
        pem = b""
    if marker not in pem:
        # A key's own text may have been given in place of its path.
        source = "PEM text" if "-----" in str(path) else path
        raise _bad_tls(f"Cannot read {what} from {source}. Name a PEM file that you may read.")
    return pem


def _bad_tls(message: str) -> InvalidArgumentError:
    return InvalidArgumentError("BAD_TLS_OPTIONS", message)
