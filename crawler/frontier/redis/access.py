"""Finds what a Redis user's ACL denies that a crawl needs. Nothing is written.

The keys and commands are read from the frontier's own script, so they cannot fall behind it.
"""

import re
from collections.abc import Sequence

import redis
from redis.exceptions import NoPermissionError

_KEY = re.compile(r"of_(domain|worker|crawl|queue)\('(\w+)'")
_COMMAND = re.compile(r"'([A-Z]{3,})'")
_OPTIONAL = {"INFO"}
# Redis checks a script's declared keys for reading and writing before it runs.
_NOTHING = "return 1"
# Redis 6 cannot tell. The check raises for a word that is no command, such as LIMIT.
_DENIED_COMMANDS = """
local denied, key = {}, KEYS[1]
for _, name in ipairs(redis.acl_check_cmd and ARGV or {}) do
  local is_command, is_allowed = pcall(redis.acl_check_cmd, name, key, key, key)
  if is_command and not is_allowed then table.insert(denied, name) end
end
return denied
"""


def denied_access(
    client: redis.Redis, source: str, *, feeds: dict[str, str], domains: Sequence[str]
) -> list[str]:
    """What is denied, each with the rule that allows it. `feeds` has each crawl's feed key."""
    nothing = client.register_script(_NOTHING)

    def first_denied(keys: Sequence[str]) -> str | None:
        try:
            nothing(keys=keys)
        except NoPermissionError:
            half = len(keys) // 2
            return (first_denied(keys[:half]) or first_denied(keys[half:])) if half else keys[0]
        return None

    try:
        client.script_load(_NOTHING)
        nothing()
    except NoPermissionError:
        return ["run scripts: add `+evalsha +script|load` to its ACL"]
    denied = []
    if key := first_denied(_own_keys(source, list(feeds), domains)):
        denied.append(f"read and write the key {key}: add `~treadlight:*` to its ACL")
    else:
        names = sorted(set(_COMMAND.findall(source)) - _OPTIONAL)
        if commands := client.register_script(_DENIED_COMMANDS)(["treadlight:meta"], names):
            rules = " ".join(f"+{name.decode().lower()}" for name in commands)
            denied.append(f"run every command that a crawl uses: add `{rules}` to its ACL")
    for feed in filter(lambda each: first_denied([each]), dict.fromkeys(feeds.values())):
        denied.append(f"read and write the key {feed}, a spider's feed: add `~{feed}` to its ACL")
    return denied


def _own_keys(source: str, crawls: Sequence[str], domains: Sequence[str]) -> list[str]:
    owners = {
        "domain": [f"domain:{domain}" for domain in domains],
        "worker": ["worker:WORKER"],
        "crawl": [f"crawl:{crawl}" for crawl in crawls],
        "queue": [f"crawl:{crawl}:{domain}" for crawl in crawls for domain in domains],
    }
    kinds = sorted(set(_KEY.findall(source)))
    names = (f"{owner}:{kind}" for family, kind in kinds for owner in owners[family])
    return [f"treadlight:{name}" for name in ("meta", "workers", *names)]
