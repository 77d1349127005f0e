import argparse
import json
import os
import sys
from pathlib import Path

from crawler.command_base import BaseCommand
from crawler.errors import BadInput

_DEFAULT_FILE = Path("bot-key.pem")


class Command(BaseCommand):
    summary = "Make a key that signs requests, or print the key directory to publish"
    arguments = "new [FILE] | directory [FILE ...]"
    examples = ("keys new", "keys directory > http-message-signatures-directory")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("action", choices=("new", "directory"))
        parser.add_argument(
            "files",
            nargs="*",
            type=Path,
            metavar="FILE",
            help=f"default: {_DEFAULT_FILE} for a new key, the config's keys for the directory",
        )

    def execute(self, opts: argparse.Namespace) -> None:
        if opts.action == "directory":
            _print_directory(opts.files or self._configured_keys())
        elif len(opts.files) > 1:
            raise BadInput("name one file for the new key")
        else:
            _write_key(opts.files[0] if opts.files else _DEFAULT_FILE)

    def _configured_keys(self) -> list[Path]:
        sections = (self.config.fetcher, *self.config.domains.values())
        if named := [section.signature_key for section in sections if section.signature_key]:
            return named
        if _DEFAULT_FILE.exists():
            return [_DEFAULT_FILE]
        raise BadInput("the config has no signature_key; `treadlight keys new` makes one")


def _write_key(path: Path) -> None:
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    from crawler.fetching.signing import thumbprint

    key = Ed25519PrivateKey.generate()
    pem = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())
    try:
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(pem)
    except FileExistsError:
        raise BadInput(f"{path} is already here; name another file for the new key") from None
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
    print(
        f"Wrote {path}, the key {thumbprint(key)}. Keep it secret, and out of version control.\n"
        "Add it under `fetcher:` in treadlight.yaml, with a site of yours:\n\n"
        f"  signature_key: {path}\n  signature_agent: https://bot.example\n\n"
        "Then publish there what `treadlight keys directory` prints."
    )


def _print_directory(paths: list[Path]) -> None:
    from crawler.config.signing_key import read_key
    from crawler.fetching.signing import DIRECTORY_PATH, DIRECTORY_TYPE, public_jwk, thumbprint

    try:
        keys = {thumbprint(key): key for key in map(read_key, paths)}
    except ValueError as error:
        raise BadInput(str(error)) from None
    listed = [public_jwk(key) | {"kid": name, "use": "sig"} for name, key in keys.items()]
    print(json.dumps({"keys": listed}, indent=2))
    print(f"Serve this at {DIRECTORY_PATH}, as {DIRECTORY_TYPE}.", file=sys.stderr)
