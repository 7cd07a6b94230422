"""TLS for https:// and rtsps:// sources.

PyAV's FFmpeg looks for certificate authorities where its build machine kept them, and reports any
TLS failure as an I/O error. So Python locates the system's, and makes a first handshake.
"""

import socket
import ssl
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import certifi

from catlr.errors import CatlrError, describe_error

DEFAULT_PORTS = {"https": 443, "rtsps": 322}
HANDSHAKE_TIMEOUT = 5.0  # seconds


class Trust(NamedTuple):
    """How to verify a server, for FFmpeg and for Python."""

    options: dict[str, str]
    context: ssl.SSLContext | None = None


def establish_trust(url: str, certificate_path: Path | None) -> Trust:
    """Check the certificate of the server of `url`, if it uses TLS.

    Args:
        certificate_path: A PEM file to trust in place of the system's authorities. If it holds the
            server's own certificate, the host name need not match, as on most cameras.

    Raises:
        CatlrError: The server's certificate is not trusted, or `certificate_path` is unusable.
    """
    ca_path = str(certificate_path or ssl.get_default_verify_paths().cafile or certifi.where())
    options = {"tls_verify": "1", "ca_file": ca_path}
    if urlsplit(url).scheme not in DEFAULT_PORTS:
        return Trust(options)  # for a redirect from http://
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    try:
        context.load_verify_locations(ca_path)
    except OSError as error:
        raise CatlrError(f"{ca_path} is not a PEM certificate: {describe_error(error)}") from error
    try:
        if certificate_path:
            context.check_hostname = False
            der, fields = _fetch_certificate(url, context)
            if "".join(ssl.DER_cert_to_PEM_cert(der).split()) in _read_compact(certificate_path):
                return Trust(options | {"verifyhost": _get_host_name(fields)}, context)
            context.check_hostname = True
        _fetch_certificate(url, context)
    except ssl.SSLCertVerificationError as error:
        raise CatlrError(
            f"Its TLS certificate is not trusted ({error.verify_message.rstrip('.')}). "
            "To trust a camera's own certificate, give it with --certificate FILE."
        ) from None
    except OSError:  # FFmpeg reports a server that is down, and may reach it through a proxy
        context.check_hostname = True
    return Trust(options, context)


def _fetch_certificate(url: str, context: ssl.SSLContext) -> tuple[bytes, dict[str, Any]]:
    """Return the verified certificate: its DER encoding, and its fields."""
    parts = urlsplit(url)
    address = parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme]
    with (
        socket.create_connection(address, HANDSHAKE_TIMEOUT) as connection,
        context.wrap_socket(connection, server_hostname=parts.hostname) as session,
    ):
        return session.getpeercert(binary_form=True) or b"", session.getpeercert() or {}


def _read_compact(path: Path) -> str:
    return "".join(path.read_text("ascii", "ignore").split())


def _get_host_name(fields: dict[str, Any]) -> str:
    """Return a name that the certificate is valid for."""
    attributes = [*fields.get("subjectAltName", ()), *sum(fields.get("subject", ()), ())]
    names = (value for kind, value in attributes if kind in ("DNS", "IP Address", "commonName"))
    return str(next(names, ""))
