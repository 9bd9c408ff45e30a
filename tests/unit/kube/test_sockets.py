"""A closed client has no socket, whenever its request was cancelled."""

import asyncio
import itertools
import ssl
from contextlib import suppress

import psutil
import pytest

from jobtrail.aio import stop
from jobtrail.kube.auth.kubeconfig import resolve
from jobtrail.kube.client import Client
from jobtrail.model.connection import Connection


class NeverSaysGoodbye(asyncio.Protocol):
    """A TLS server on the test's own loop, so that each step of a request comes at a fixed turn of it."""

    def __init__(self, context, answer):
        self.incoming, self.outgoing, self.answer = ssl.MemoryBIO(), ssl.MemoryBIO(), answer
        self.tls = context.wrap_bio(self.incoming, self.outgoing, server_side=True)

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.incoming.write(data)
        with suppress(ssl.SSLWantReadError, ssl.SSLZeroReturnError):
            if self.tls.read(2**16):
                self.tls.write(self.answer)
        self.transport.write(self.outgoing.read())


@pytest.mark.parametrize("header", [b"Connection: keep-alive", b"Connection: close"])
async def test_a_cancel_at_any_turn_of_the_loop_leaves_no_socket(server_tls, header):
    answer = b"HTTP/1.1 200 OK\r\n%b\r\nContent-Length: 2\r\n\r\n{}" % header
    loop, left_open = asyncio.get_running_loop(), {}
    async with await loop.create_server(lambda: NeverSaysGoodbye(server_tls, answer), "127.0.0.1") as server:
        address = server.sockets[0].getsockname()
        connection = Connection(server=f"https://127.0.0.1:{address[1]}", token="t", verify_tls=False)
        for turns in itertools.count():
            client = Client(connection, resolve(connection))
            await client.credentials.get()  # on a thread, which takes any number of turns
            request = asyncio.create_task(client.call("GET", "/"))
            for _ in range(turns):
                await asyncio.sleep(0)
            await stop([request])
            await client.close()
            for each in psutil.Process().net_connections("tcp4"):
                if each.raddr == address:
                    left_open.setdefault(each.laddr, turns)
            if not request.cancelled():
                break
        assert (request.result(), list(left_open.values())) == ({}, [])
        await asyncio.sleep(0.01)  # for the server's side to close
