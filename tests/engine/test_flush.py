from crawler.batching import BatchThread


async def test_a_flush_waits_for_what_has_been_submitted():
    handled = []
    thread = BatchThread("test", handled.extend, linger=0.02)
    thread.submit("job")
    await thread.flush(60)
    assert (handled, thread.backlog) == (["job"], 0)
    thread.close()
