import sys
import traceback
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from scrapy.commands import runspider
from scrapy.crawler import Crawler
from scrapy.utils.spider import iter_spider_classes

from crawler.commands import crawl
from crawler.errors import BadInput


class Command(crawl.Command):
    requires_project = False
    default_settings = runspider.Command.default_settings
    name = "runspider"
    summary = "Run the spider in a Python file"
    arguments = "[options] <file>"
    examples = ("runspider books.py", "runspider books.py -a category=poetry -o books.jsonl")

    def _crawler_for(self, args: list[str]) -> Crawler:
        if len(args) != 1:
            raise BadInput("name one Python file, as in `runspider books.py`")
        spiders = list(iter_spider_classes(_load(Path(args[0]))))
        if not spiders:
            raise BadInput(f"{args[0]} defines no spider: subclass scrapy.Spider and set `name`")
        return self._create_crawler(spiders[-1])


def _load(path: Path) -> ModuleType:
    # Queued requests name their classes by module, so the name is the same in every run.
    name = f"{path.stem}_spider" if path.stem in sys.modules else path.stem
    spec = spec_from_file_location(name, path.resolve())
    if not path.is_file() or spec is None or spec.loader is None:
        raise BadInput(f"cannot run {path}: there is no such Python file")
    module = sys.modules[name] = module_from_spec(spec)
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f":{frame.lineno}" for frame in frames if frame.filename == spec.origin]
        where = f"{path}{lines[-1] if lines else ''}"
        raise BadInput(f"cannot load {where}: {type(error).__name__}: {error}") from None
    finally:
        sys.path.remove(folder)
    return module
