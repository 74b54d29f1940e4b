"""A limit on a whole exchange: socket timeouts restart with each byte, and look-ups have none."""

import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")
Watch = Callable[[socket.socket], None]
"""Called by the work with each socket it connects."""


def within(seconds: float, work: Callable[[Watch], T]) -> T:
    """The result of `work`, or TimeoutError. Either way its connections are cut, so it ends."""
    result: Future[T] = Future()
    sockets: list[socket.socket] = []
    lock = threading.Lock()
    over = False

    def watch(connected: socket.socket) -> None:
        with lock:
            if over:
                connected.close()
                raise TimeoutError
            # A duplicate, because starting TLS detaches the original.
            sockets.append(connected.dup())

    def run() -> None:
        try:
            result.set_result(work(watch))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, name="exchange", daemon=True).start()
    try:
        return result.result(seconds)
    finally:
        with lock:
            over = True
        for connected in sockets:
            with connected, suppress(OSError):
                connected.shutdown(socket.SHUT_RDWR)
