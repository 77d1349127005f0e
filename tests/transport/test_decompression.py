import gzip
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.transport.decompression import CorruptBody, Decompressor
from crawler.zstd import zstd

BODY = b"".join(b"%d teapots, " % number for number in range(300))
WHOLE = {
    "gzip": gzip.compress(BODY),
    "X-Gzip": gzip.compress(BODY),
    "deflate": zlib.compress(BODY),
    "identity, deflate": zlib.compress(BODY)[2:-4],
    "br": brotli.compress(BODY),
    "zstd": zstd.compress(BODY),
    "gzip, br": brotli.compress(gzip.compress(BODY)),
}
ODD = [
    ("gzip", gzip.compress(BODY) + b"\n<!-- 0.02 s -->"),
    ("gzip", gzip.compress(BODY[:90]) + gzip.compress(BODY[90:])),
    ("zstd", zstd.compress(BODY[:90]) + zstd.compress(BODY[90:])),
    ("UTF-8", BODY),
]


def decoded(coding, data, step=10**9, limit=10**6):
    decompressor = Decompressor([coding], limit)
    pieces = [decompressor.decode(data[at : at + step]) for at in range(0, len(data), step)]
    return b"".join(pieces), decompressor


@given(st.sampled_from([*WHOLE.items(), *ODD]), st.integers(1, 200))
def test_a_whole_body_is_read_however_it_arrives(case, step):
    body, decompressor = decoded(*case, step)
    assert body == BODY and decompressor.is_whole


@pytest.mark.parametrize("coding", WHOLE)
def test_no_beginning_of_a_stream_passes_for_the_whole(coding):
    data = WHOLE[coding]
    assert not any(decoded(coding, data[:cut])[1].is_whole for cut in range(len(data)))


@pytest.mark.parametrize("coding", ["gzip", "br", "zstd", "gzip, " * 6])
def test_what_is_not_as_labelled_is_corrupt(coding):
    with pytest.raises(CorruptBody):
        decoded(coding, b"<!doctype html><p>" + BODY)


@pytest.mark.parametrize(
    ("coding", "pack"),
    [
        ("gzip", gzip.compress),
        ("br", lambda data: brotli.compress(data, quality=1)),
        ("zstd", zstd.compress),
        ("gzip, gzip", lambda data: gzip.compress(gzip.compress(b"") + data)),
    ],
)
def test_a_bomb_is_stopped_near_the_limit(coding, pack):
    body, decompressor = decoded(coding, pack(bytes(10**7)), limit=1000)
    assert decompressor.is_past_limit and len(body) < 10**5
