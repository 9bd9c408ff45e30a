"""One client's connection to the proxy, and the ways in which it can die."""

import asyncio
import socket
import ssl
import struct
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from tests.cluster.http1 import Head


@dataclass(frozen=True)
class Request:
    head: Head
    body: bytes

    @property
    def line(self) -> str:
        """Such as `GET /path?query`."""
        return self.head.line.rpartition(" ")[0]


Answer = Callable[[Request, asyncio.StreamWriter], Awaitable[None]]


class Connection:
    def __init__(self, client: socket.socket, tls: ssl.SSLContext, answer: Answer) -> None:
        self.line = ""  # of the request in progress
        self._client = client
        self._frozen = False
        self._talking = asyncio.create_task(self._talk(tls, answer))
        self.open = asyncio.create_task(self._stay_open())

    async def cut(self) -> None:
        with suppress(OSError):  # it may have closed this instant
            reset_on_close(self._client)
        self._talking.cancel()
        self.open.cancel()
        await asyncio.wait([self._talking, self.open])
        self._client.close()

    async def freeze(self) -> None:
        self._frozen = True
        self._talking.cancel()
        await asyncio.wait([self._talking])

    async def _stay_open(self) -> None:
        with self._client, suppress(OSError):
            await asyncio.wait([self._talking])
            # Below TLS, so that not even the client's goodbye gets an answer.
            while self._frozen and await asyncio.get_running_loop().sock_recv(self._client, 1 << 16):
                pass

    async def _talk(self, tls: ssl.SSLContext, answer: Answer) -> None:
        loop = asyncio.get_running_loop()
        reader = asyncio.StreamReader()
        protocol = asyncio.StreamReaderProtocol(reader)
        try:
            # TLS gets a duplicate, so that it can be torn down while the client notices nothing.
            transport, _ = await loop.connect_accepted_socket(lambda: protocol, self._client.dup(), ssl=tls)
        except OSError:
            return  # the client does not trust us, or has left
        writer = asyncio.StreamWriter(transport, protocol, reader, loop)
        requests: asyncio.Queue[Request] = asyncio.Queue()

        async def listen() -> None:
            # Goes on during an answer, to notice a client that hangs up on a quiet stream.
            while True:
                head = await Head.read(reader)
                requests.put_nowait(Request(head, b"".join([piece async for piece in head.body(reader)])))

        async def respond() -> None:
            while True:
                request = await requests.get()
                self.line = request.line
                await answer(request, writer)
                self.line = ""

        halves = [asyncio.create_task(listen()), asyncio.create_task(respond())]
        try:
            with suppress(OSError, EOFError):  # either side has gone
                await asyncio.gather(*halves)
        finally:
            transport.abort()
            for half in halves:
                half.cancel()
            await asyncio.gather(*halves, return_exceptions=True)


def reset_on_close(client: socket.socket) -> None:
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
