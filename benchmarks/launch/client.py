"""A bare HTTP client and a scripted reader, light enough to share two cores with the server."""

import asyncio
import re
import time
from urllib.parse import urlencode

FORM = re.compile(r'<form method="post" action="([^"]+)"(.*?)</form>', re.DOTALL)
HIDDEN = re.compile(r'type="hidden" name="(\w+)" value="([^"]*)"')
PATIENCE_SECONDS = 120


class Browser:
    """One kept-alive connection to loopback, with cookies. It follows redirects."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.cookies: dict[str, str] = {}
        self.stream: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def open(self, path: str, body: str | None = None, kind: str = "") -> str:
        async with asyncio.timeout(PATIENCE_SECONDS):
            status, headers, text = await self._exchange(path, body, kind)
        if status in (302, 303):
            return await self.open(headers["location"])
        if status != 200:
            raise RuntimeError(f"{path} answered {status}")
        return text

    def close(self) -> None:
        if self.stream:
            self.stream[1].close()
        self.stream = None

    async def _exchange(
        self, path: str, body: str | None, kind: str
    ) -> tuple[int, dict[str, str], str]:
        self.stream = self.stream or await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self.stream
        lines = [
            f"{'GET' if body is None else 'POST'} {path} HTTP/1.1",
            f"Host: 127.0.0.1:{self.port}",
            "Cookie: " + "; ".join(map("=".join, self.cookies.items())),
            f"Content-Type: {kind or 'application/x-www-form-urlencoded'}",
            f"Content-Length: {len(body or '')}",
        ]
        writer.write("\r\n".join([*lines, "", body or ""]).encode())
        first, *rest = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {}
        for line in rest:
            name, _, value = line.partition(": ")
            headers[name.lower()] = value
            if name.lower() == "set-cookie":
                self.cookies.update([value.partition(";")[0].split("=", 1)])
        content = await reader.readexactly(int(headers["content-length"]))
        if headers.get("connection") == "close":
            self.close()
        return int(first.split()[1]), headers, content.decode()


class Reader:
    """Keeps the seconds that each step took, redirects included."""

    def __init__(self, port: int, path: str) -> None:
        self.browser, self.path, self.page = Browser(port), path, ""
        self.entering: list[float] = []

    @property
    def has_task(self) -> bool:
        return 'name="confidence"' in self.page

    async def enter(self, name: str, pause: float = 0) -> None:
        began = time.perf_counter()
        self.page = await self.browser.open(f"{self.path}?participant={name}")
        self.entering.append(time.perf_counter() - began)
        for _ in ("consent", "start"):
            await asyncio.sleep(pause)
            self.entering.append(await self._send())
        if not self.has_task:
            raise RuntimeError("a reader was given no task")

    async def cycle(self) -> float:
        """Send a forecast and get the next page."""
        return await self._send(answer="Lisbon", confidence="70")

    async def _send(self, **fields: str) -> float:
        action, inside = FORM.findall(self.page)[0]
        began = time.perf_counter()
        body = urlencode(dict(HIDDEN.findall(inside)) | fields)
        self.page = await self.browser.open(action, body)
        return time.perf_counter() - began
