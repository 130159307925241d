"""Kombu's in-memory transport, made to wait for a message instead of polling. It serves one queue only."""

from typing import Any

from kombu.transport import memory

WAIT_SECONDS = 1


class Channel(memory.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        return self._queue_for(queue).get(timeout=WAIT_SECONDS)


class Transport(memory.Transport):
    Channel = Channel
    polling_interval = None
