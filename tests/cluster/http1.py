"""As much HTTP/1.1 as a proxy for the Kubernetes API needs."""

from asyncio import IncompleteReadError, StreamReader
from collections.abc import AsyncIterator
from dataclasses import dataclass

LAST_CHUNK = b"0\r\n\r\n"
_PIECE = 1 << 16


@dataclass(frozen=True)
class Head:
    """The first line and the headers of a request or a response."""

    line: str
    headers: list[tuple[str, str]]

    @classmethod
    async def read(cls, reader: StreamReader) -> "Head":
        line, *fields = (await reader.readuntil(b"\r\n\r\n"))[:-4].decode("latin-1").split("\r\n")
        return cls(line, [(name, value.strip()) for name, value in (each.split(":", 1) for each in fields)])

    def get(self, wanted: str) -> str | None:
        return next((value for name, value in self.headers if name.lower() == wanted), None)

    def encode(self, length: int | None) -> bytes:
        """Announce a body of this length, or a chunked one."""
        framing = ("content-length", "transfer-encoding")
        fields = [f"{name}: {value}" for name, value in self.headers if name.lower() not in framing]
        fields.append("Transfer-Encoding: chunked" if length is None else f"Content-Length: {length}")
        return "\r\n".join([self.line, *fields, "", ""]).encode("latin-1")

    async def body(self, reader: StreamReader) -> AsyncIterator[bytes]:
        """The body that follows this head, in pieces as they arrive."""
        if self.get("transfer-encoding") != "chunked":
            async for piece in _exactly(reader, int(self.get("content-length") or 0)):
                yield piece
            return
        while size := int(await reader.readuntil(b"\r\n"), 16):
            async for piece in _exactly(reader, size):
                yield piece
            await reader.readexactly(2)
        await reader.readexactly(2)


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data) if data else b""


async def _exactly(reader: StreamReader, size: int) -> AsyncIterator[bytes]:
    while size:
        piece = await reader.read(min(size, _PIECE))
        if not piece:
            raise IncompleteReadError(b"", size)
        size -= len(piece)
        yield piece
