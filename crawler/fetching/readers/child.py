"""The readers' side: a server that imports the reading code once, and forks a reader on request."""

import gc
import logging
import os
import pickle
import signal
import socket
import traceback
from contextlib import suppress
from logging.handlers import QueueHandler
from queue import SimpleQueue

from crawler.config.schema import DomainOptions
from crawler.extraction.reading import hash_of_reader
from crawler.fetching.content import read_page
from crawler.fetching.readers.messages import Answer, Hello, framed
from crawler.pickles import next_pickle

_SAMPLE = "<title>Lamp</title><h1>Lamp</h1><p>€10.00, in stock</p><button>Add to cart</button>"
_GC_THRESHOLD = 20_000


def serve() -> None:
    """Forks a reader for each socket that arrives on stdin. All end when the crawl closes that."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # systemd sends it to all, and pages are out.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # So the system reaps them.
    # Phrases and data are loaded on first use, which each reader would repeat.
    read_page("http://shop.example/lamp", _SAMPLE.encode(), "text/html", DomainOptions())
    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD)
    crawl = socket.socket(fileno=0)
    with suppress(ConnectionError):
        while received := socket.recv_fds(crawl, 1, 1)[1]:
            with socket.socket(fileno=received[0]) as link:
                if not os.fork():
                    try:
                        crawl.close()
                        _answer_calls(link)
                    finally:
                        os._exit(0)
    os.killpg(0, signal.SIGKILL)  # A reader that hangs would not notice.


def _answer_calls(link: socket.socket) -> None:
    logged = SimpleQueue[logging.LogRecord]()
    logging.getLogger().addHandler(QueueHandler(logged))
    link.sendall(framed(Hello(os.getpid(), hash_of_reader())))
    incoming = link.makefile("rb")
    while call := next_pickle(incoming.read):
        answer = _answer(call)
        answer.log = [logged.get() for _ in range(logged.qsize())]
        link.sendall(framed(answer))


def _answer(call: bytes) -> Answer:
    try:
        return Answer(pickle.loads(call)())
    except MemoryError:
        raise  # As if the system had killed it: a new reader may fare better.
    except Exception as error:
        error.add_note("".join(["In a reader:\n", *traceback.format_tb(error.__traceback__)]))
        return Answer(error=error)
