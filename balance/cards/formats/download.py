"""Requests that are bounded in number, time and size, and that Ctrl-C ends at once."""

import asyncio
import logging
import os
import threading
import urllib.request
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Self

import httpx

from balance import limits
from balance.errors import DataError

AT_ONCE = 6
ATTEMPTS = 3
REDIRECTS = 5
SILENCE_SECONDS = 10.0
# For the whole of one request: a server that drips is never silent for long.
REQUEST_SECONDS = 30.0
FIRST_PAUSE_SECONDS = 0.3
LONGEST_PAUSE_SECONDS = 10.0
# Holds a whole URL, whose login and query then need not be typed or stored anywhere else.
URL_VARIABLE = "BALANCE_URL"

_ABSENT = (404, 410)
_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)
_POLL_SECONDS = 0.05
_GZIP_OR_ZLIB = zlib.MAX_WBITS + 32
_THREAD = "balance-download"
_SHORTEST_SECRET = 3

_IS_IT_RUNNING = "Check the address and that the server is running."
_IS_THE_FILE_THERE = (
    "The server is running, but failed on this file. Check that the file exists there and is "
    "valid JSON: the public backend answers 500 for a missing one."
)

# These libraries would log each query and each redirect.
for _name in ("httpx", "httpcore.http11", "httpcore.proxy"):
    logging.getLogger(_name).addFilter(lambda _: threading.current_thread().name != _THREAD)


class _PassingFailure(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, cause: str, pause: float = 0.0, fix: str = _IS_IT_RUNNING) -> None:
        super().__init__(cause)
        self.pause, self.fix = pause, fix


class Client:
    """Fetches from one source, inside `with`.

    The requests run in a thread of their own: Jupyter's has an event loop already, and the caller's
    must stay free for Ctrl-C.
    """

    def __init__(self, source: httpx.URL) -> None:
        # Kept out of the URLs, so that it does not follow a redirect.
        self._auth = httpx.BasicAuth(source.username, source.password) if source.userinfo else None
        self._source = source
        self._received = 0
        self._closed: Future[None] = Future()

    def __enter__(self) -> Self:
        try:
            self._http = httpx.AsyncClient(
                timeout=SILENCE_SECONDS,
                headers={"Accept": "application/json, */*", "Accept-Encoding": "gzip"},
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            cause = f"no request can be made ({type(error).__name__})"
            fix = "Check the proxy and certificate settings in the environment."
            raise DataError(cause, file=shown(self._source), fix=fix) from None
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._run_until_closed, name=_THREAD, daemon=True).start()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        """Any answer may be a proxy's own, so each error raised inside names the proxy in use."""
        self._closed.set_result(None)
        if isinstance(error, DataError) and (note := _by_proxy(self._source)):
            error.faults[:] = [f._replace(fix=f"{f.fix} {note}".strip()) for f in error.faults]

    def get(
        self, urls: Sequence[httpx.URL], advance: Callable[[int], object] = lambda _: None
    ) -> list[bytes | None]:
        """The replies, with None where the server says that there is no such file.

        `advance` is told of those that have come. The first that fails for good ends the others.
        """
        replies: dict[int, bytes | None] = {}
        job = asyncio.run_coroutine_threadsafe(self._get_all(urls, replies), self._loop)
        counted, is_done = 0, False
        while not is_done:
            is_done = bool(wait([job], _POLL_SECONDS).done)
            advance(new := len(replies) - counted)
            counted += new
        job.result()
        return [replies[number] for number in range(len(urls))]

    def _run_until_closed(self) -> None:
        """Then the requests that are left are cancelled, and their connections closed."""
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            self._loop.run_until_complete(asyncio.wrap_future(self._closed, loop=self._loop))
            for task in asyncio.all_tasks(self._loop):
                task.cancel()
            runner.run(self._http.aclose())

    async def _get_all(self, urls: Sequence[httpx.URL], replies: dict[int, bytes | None]) -> None:
        waiting = enumerate(urls)

        async def work() -> None:
            for number, url in waiting:
                replies[number] = await self._retried(url)

        await asyncio.gather(*(work() for _ in range(AT_ONCE)))

    async def _retried(self, url: httpx.URL) -> bytes | None:
        attempt = 1
        while True:
            try:
                return await self._attempt(url)
            except _PassingFailure as failure:
                if attempt == ATTEMPTS:
                    cause = f"the request failed {ATTEMPTS} times: {failure}"
                    raise DataError(cause, file=shown(url), fix=failure.fix) from None
                pause = max(failure.pause, FIRST_PAUSE_SECONDS * 2 ** (attempt - 1))
            await asyncio.sleep(min(pause, LONGEST_PAUSE_SECONDS))
            attempt += 1

    async def _attempt(self, url: httpx.URL) -> bytes | None:
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                return await self._follow(url)
        except (TimeoutError, httpx.TimeoutException):
            raise _PassingFailure("the server took too long") from None
        except httpx.ConnectError as error:
            raise _PassingFailure(f"no connection could be made ({error})") from None
        except httpx.ProxyError as error:
            raise _PassingFailure(f"the proxy refused the connection ({error})", fix="") from None
        except httpx.UnsupportedProtocol:
            raise DataError("redirects to an address that is not HTTP", file=shown(url)) from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
            # Not its text, which may quote the request.
            raise _PassingFailure(
                f"the reply was broken or cut short ({type(error).__name__})"
            ) from None

    async def _follow(self, url: httpx.URL) -> bytes | None:
        # httpx would follow redirects itself, but reads their bodies with no limit.
        request, file = self._http.build_request("GET", url.copy_with(userinfo=b"")), shown(url)
        for hop in range(REDIRECTS + 1):
            reply = await self._http.send(request, stream=True, auth=None if hop else self._auth)
            try:
                if reply.next_request is None:
                    return await self._body(reply, file) if _found(reply, file) else None
                request = reply.next_request
                _check_port(request.url, file)
            finally:
                await reply.aclose()
        raise DataError(f"redirects more than {REDIRECTS} times", file=file)

    async def _body(self, reply: httpx.Response, file: str) -> bytes:
        most = limits.REPLY_BYTES
        limits.refuse_above(most, _number_in(reply, "Content-Length"), "bytes", file=file)
        sent = bytearray()
        async for chunk in reply.aiter_raw():
            sent += chunk
            if len(sent) > most:
                raise _too_large(file)
        body = _unpacked(bytes(sent), reply.headers.get("Content-Encoding", ""), file)
        self._received += len(body)
        limits.refuse_above(
            limits.CARD_SOURCE_BYTES, self._received, "bytes of replies", file=shown(self._source)
        )
        return body


def parse_url(text: str) -> httpx.URL:
    """An address to ask for, with the login and query that the environment has for it."""
    url = _parsed(text)
    with suppress(DataError):
        if shown(whole := _parsed(os.environ.get(URL_VARIABLE, "").strip())) == str(url):
            return whole
    return url


def _parsed(text: str) -> httpx.URL:
    """What is no address is not echoed: nothing tells where its password ends."""
    fix = "Write it as https://host/path, with any @, /, ? or # in a password percent-encoded."
    try:
        url = httpx.URL(text)
        host = url.host
    except (httpx.InvalidURL, UnicodeError):
        raise DataError("the address of the card source is not a valid URL", fix=fix) from None
    if url.scheme not in ("http", "https") or not host:
        raise DataError("the address of a card source needs http(s):// and a host", fix=fix)
    _check_port(url, shown(url))
    return url


def shown(url: httpx.URL) -> str:
    """An address without its password or its query, which may hold a token."""
    return str(url.copy_with(userinfo=b"", query=None, fragment=None))


def without_login(message: str, url: httpx.URL) -> str:
    """A server's message, which may quote the password or the key that it was sent."""
    secrets = (url.query.decode(), url.password, *(value for _, value in url.params.multi_items()))
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            message = message.replace(secret, "***")
    return message


def _by_proxy(url: httpx.URL) -> str:
    """Says which proxy httpx takes from the system, by its host and port; if any."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass_environment(url.netloc.decode(), proxies):  # type: ignore[attr-defined]
        return ""
    proxy = proxy.rpartition("@")[2].rpartition("://")[2].partition("/")[0].partition("?")[0]
    return f"Requests go through the proxy {proxy}; add {url.host} to NO_PROXY to avoid it."


def _found(reply: httpx.Response, file: str) -> bool:
    status = reply.status_code
    if reply.is_success or status in _ABSENT:
        return reply.is_success
    cause = f"the server answered {status} {httpx.codes.get_reason_phrase(status)}".strip()
    if status in _WORTH_RETRYING:
        fix = {500: _IS_THE_FILE_THERE, 429: "Try again later."}.get(status, _IS_IT_RUNNING)
        raise _PassingFailure(cause, _number_in(reply, "Retry-After"), fix)
    fix = "Check the name and password, as in https://name:password@host/." if status == 401 else ""
    raise DataError(cause, file=file, fix=fix)


def _check_port(url: httpx.URL, file: str) -> None:
    if not 0 <= (url.port or 0) < 2**16:
        raise DataError("leads to a port that does not exist", file=file)


def _number_in(reply: httpx.Response, header: str) -> int:
    with suppress(ValueError):
        return int(reply.headers.get(header, ""))
    return 0


def _unpacked(sent: bytes, encoding: str, file: str) -> bytes:
    """Unpacked here, since httpx cannot be told to stop at a size."""
    if encoding.strip().lower() not in ("gzip", "x-gzip", "deflate"):
        return sent
    unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        body = unpacker.decompress(sent, limits.REPLY_BYTES + 1)
    except zlib.error:
        raise _PassingFailure("the compressed reply is damaged") from None
    if len(body) > limits.REPLY_BYTES:
        raise _too_large(file)
    if not unpacker.eof:
        raise _PassingFailure("the compressed reply is cut short")
    return body


def _too_large(file: str) -> DataError:
    return DataError(f"the reply is more than the limit of {limits.REPLY_BYTES:,} bytes", file=file)
