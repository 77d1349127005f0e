import asyncio

from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.engine.rendering.slots import BrowserSlots


async def test_a_slow_domain_leaves_room_for_others_and_the_total_holds():
    slots, inside, done = BrowserSlots(Domains(Config(max_rendered_pages=3))), [], asyncio.Event()

    async def render(domain):
        async with slots.slot(domain):
            inside.append(domain)
            await done.wait()

    pages = asyncio.gather(*map(render, "aaabc"))
    await asyncio.sleep(0)
    assert (inside, slots.waiting) == (list("aab"), {"a": 1, "c": 1})
    done.set()
    await pages
    assert (sorted(inside), slots.waiting) == (list("aaabc"), {})
