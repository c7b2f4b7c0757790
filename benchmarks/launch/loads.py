"""The two loads: readers who never pause, and a launch at a human pace."""

import asyncio
import time
from collections.abc import Callable
from itertools import count
from statistics import quantiles

from client import Reader

READERS = 50
LAUNCH_READERS, LAUNCH_PACE, LAUNCH_ROUNDS = 500, 10, 4

_names = (f"reader{n}" for n in count())


def p95(seconds: list[float]) -> str:
    return f"{quantiles(seconds, n=20)[-1] * 1000:,.0f} ms"


async def flat_out(new_reader: Callable[[], Reader], rounds: int, longest: float = 30) -> str:
    """In each round 50 readers enter, and then the clock runs while all do their tasks."""
    cycles: list[float] = []
    errors: list[Exception] = []
    entering = working = 0.0

    async def work(reader: Reader, until: float) -> None:
        while reader.has_task and time.perf_counter() < until:
            try:
                cycles.append(await reader.cycle())
            except RuntimeError as error:
                errors.append(error)
        reader.browser.close()

    for _ in range(rounds):
        readers, began = [new_reader() for _ in range(READERS)], time.perf_counter()
        await asyncio.gather(*(reader.enter(next(_names)) for reader in readers))
        entered = time.perf_counter()
        await asyncio.gather(*(work(reader, entered + longest) for reader in readers))
        entering, working = entering + entered - began, working + time.perf_counter() - entered
    return (
        f"{len(cycles) / working:.0f} cycles a second, p95 {p95(cycles)}; "
        f"{rounds * READERS / entering:.0f} entries a second; {len(errors)} errors"
    )


async def launch(new_reader: Callable[[], Reader]) -> str:
    """All open the link within ten seconds, and then send a form every ten seconds."""
    entering: list[float] = []
    cycles: list[float] = []

    async def take_part(delay: float) -> None:
        await asyncio.sleep(delay)
        reader = new_reader()
        await reader.enter(next(_names), pause=LAUNCH_PACE)
        entering.extend(reader.entering)
        for _ in range(LAUNCH_ROUNDS):
            await asyncio.sleep(LAUNCH_PACE)
            cycles.append(await reader.cycle())
        reader.browser.close()

    delays = (LAUNCH_PACE * n / LAUNCH_READERS for n in range(LAUNCH_READERS))
    outcomes = await asyncio.gather(*map(take_part, delays), return_exceptions=True)
    errors = [repr(outcome) for outcome in outcomes if outcome]
    steps = (p95(entering[step::3]) for step in range(3))
    return (
        f"{len(errors)} errors {errors[:1] or ''}; p95 {p95(cycles)} for a forecast, and "
        f"{', '.join(steps)} to arrive, consent and start"
    )
