"""What tells one crawl from another."""

import hashlib
import json
from collections.abc import Mapping

_NOT_SCOPE = {"fresh", "refresh", "watch", "_job", "_version"}


def crawl_name(spider: str, arguments: Mapping[str, object]) -> str:
    """A crawl is a spider and its scope. Arguments are hashed, since they may hold secrets."""
    scope = sorted((key, str(value)) for key, value in arguments.items() if key not in _NOT_SCOPE)
    digest = hashlib.sha256(json.dumps(scope).encode()).hexdigest()[:12]
    return f"{spider}-{digest}" if scope else spider


def is_yes(argument: object) -> bool:
    return str(argument).lower() in ("1", "true", "yes", "on")
