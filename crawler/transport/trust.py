"""Which certificates are trusted, and what to do about one that is not."""

import os
import ssl
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

import certifi

# OpenSSL's results for a chain that leads to no trusted certificate. `ca_file` mends only these.
_UNKNOWN_ISSUER = (2, 18, 19, 20, 21)
_OUT_OF_DATE = {9: "it is not valid yet", 10: "it has expired"}
_WRONG_NAME = (0, 1, 62, 64)
"""libcurl checks the name itself, and so gives no result of OpenSSL's."""


_joined: dict[Path | None, IO[bytes]] = {}


def bundle(ca_file: Path | None) -> str:
    """The path of one file with the system's authorities and those of `ca_file`.

    libcurl parses a file once, but a blob or a folder again for every connection.
    """
    if not (ca_file or _only_in_system_folder()):
        return _system_file()
    # The system may clear out old temporary files during a long run.
    if ca_file not in _joined or not Path(_joined[ca_file].name).exists():
        joined = _joined[ca_file] = NamedTemporaryFile(prefix="treadlight-", suffix=".pem")  # noqa: SIM115
        files = [path.read_bytes() for path in (ca_file, Path(_system_file())) if path]
        joined.write(b"\n".join([*files, *_only_in_system_folder()]))
        joined.flush()
    return _joined[ca_file].name


@cache
def _system_file() -> str:
    return ssl.get_default_verify_paths().cafile or certifi.where()


@cache
def _only_in_system_folder() -> list[bytes]:
    """As when SSL_CERT_DIR names a company's own."""
    folder, known = ssl.get_default_verify_paths().capath, Path(_system_file()).read_bytes()
    hashed = Path(folder).glob("????????.[0-9]") if folder else ()
    readable = (path.read_bytes() for path in hashed if os.access(path, os.R_OK))
    return [pem for pem in readable if pem.strip() not in known]


@cache
def tls_context(verify: bool, ca_file: Path | None) -> ssl.SSLContext:
    """For requests and httpx. It accepts the servers that libcurl does."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_ciphers("DEFAULT")  # Python's own list leaves out many TLS 1.2 servers.
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        return context
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # `ca_file` need not hold the root.
    context.load_default_certs()
    context.load_verify_locations(certifi.where())
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


def bad_certificate(verify_result: int) -> str:
    if verify_result in _UNKNOWN_ISSUER:
        return (
            "bad certificate: its issuer is unknown; to trust it, set ca_file in the config to a "
            "PEM file with that certificate or its issuer's"
        )
    problem = _OUT_OF_DATE.get(verify_result, f"OpenSSL rejects it with error {verify_result}")
    if verify_result in _WRONG_NAME:
        problem = "it is for another host"
    return f"bad certificate: {problem}; to go on unchecked, set verify_certificates: false"
