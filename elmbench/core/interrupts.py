"""Only the main thread gets Ctrl-C, so work in other threads asks between its steps whether it is still wanted."""

from contextvars import ContextVar
from threading import Event

IS_ABANDONED: ContextVar[Event | None] = ContextVar("is_abandoned", default=None)  # each thread has its own


def stop_if_abandoned() -> None:
    if (is_abandoned := IS_ABANDONED.get()) and is_abandoned.is_set():
        raise KeyboardInterrupt
