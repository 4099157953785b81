"""A note taker that answers only when the test lets it."""

import asyncio
import json
import threading

import pytest

NOTE = "I keep bees in the garden"
SAID = f"{NOTE}."
PATIENCE = 30


class SlowUpkeep:
    """An `upkeep_llm` that notes `SAID`, but not before `hurry` or the end of its `with` block."""

    def __init__(self):
        self.asked, self._may_answer = threading.Event(), threading.Event()

    def invoke(self, prompt):
        self.asked.set()
        self._may_answer.wait(PATIENCE)
        change = {"action": "add", "kind": "note", "text": NOTE, "quote": NOTE}
        return json.dumps({"changes": [change]})

    def hurry(self):
        self._may_answer.set()

    def time_out(self, call):
        """Await `call` under a timeout that expires as soon as this model is asked."""

        async def expire(timeout):
            await asyncio.to_thread(self.asked.wait, PATIENCE)
            timeout.reschedule(0)

        async def main():
            async with asyncio.timeout(None) as timeout:
                expiry = asyncio.create_task(expire(timeout))
                await call
                expiry.cancel()

        with pytest.raises(TimeoutError):
            asyncio.run(main())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hurry()
