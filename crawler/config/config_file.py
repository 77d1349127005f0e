"""The config of a process that stays up: which keys follow the file, and which do not."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from crawler.config.edited_files import EditedFiles
from crawler.config.load import CONFIG_NAME, CONFIG_SETTING, config_path, load_for_scrapy
from crawler.config.schema import Config, Fetching
from crawler.errors import BadInput

RESTART_KEYS = (
    "state_dir",
    "database_url",
    "redis_url",
    "readers",
    "lease_timeout",
    "max_wait",
    "cache_storage",
    "cache_max_size",
    "tables",
    "chromium",
)
"""What a process opens its stores with. Every other key takes effect when it is edited."""

Options = TypeVar("Options", bound=Fetching)


class EditedConfig(NamedTuple):
    """The file's new config, but for the keys that need a restart, which are as they were."""

    config: Config
    restart_keys: list[str]
    """Those of them that the file now gives another value."""


class ConfigFile:
    """The config file, which may be read again. `files` also takes the lists that it names."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self.path = config_path(settings.get(CONFIG_SETTING))
        self.files = EditedFiles()
        self.watchlist_files = EditedFiles()
        self._digest: bytes | None = None
        """Of the file as it was last found good."""

    def read(self) -> Config:
        self._digest = self.files.note(self.path)
        config = load_for_scrapy(self._settings)
        if config.watchlist:
            self.watchlist_files.note(config.watchlist)
        return config

    def read_again(self, running: Config) -> EditedConfig:
        """Raises BadInput. A file that has gone or is empty is a mistake, not the defaults."""
        digest = self.files.note(self.path)
        # The defaults stand in for treadlight.yaml until there is one, but for no other file.
        if (self._digest or self.path != Path(CONFIG_NAME)) and not self.path.is_file():
            raise BadInput(f"there is no file {self.path}")
        config = load_for_scrapy(self._settings, may_be_empty=self._digest in (None, digest))
        self._digest = digest
        keys = [key for key in RESTART_KEYS if getattr(config, key) != getattr(running, key)]
        if "state_dir" in keys:
            _keep_default_cache(config, running.state_dir)
        for key in keys:
            setattr(config, key, getattr(running, key))
        return EditedConfig(config, keys)


def _keep_default_cache(config: Config, state_dir: Path) -> None:
    def kept(options: Options) -> Options:
        is_default = options.cache_dir == config.state_dir / "cache"
        return options.model_copy(update={"cache_dir": state_dir / "cache"} if is_default else {})

    config.fetcher = kept(config.fetcher)
    config.domains = {name: kept(options) for name, options in config.domains.items()}
