"""Real HTTP servers on loopback."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.cards.formats.games import KINDS, as_bytes, in_backend_style, index_of, wrapped


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append(self)
        self.server.paths.append(self.path)
        route = self.server.routes.get(unquote(self.path.partition("?")[0])[1:], self.server.other)
        with suppress(ConnectionError):
            if callable(route):
                route(self)
            else:
                self.reply(200, route)

    do_CONNECT = do_GET  # as a proxy is asked

    def reply(self, status, body=b"", **headers):
        body = as_bytes(body)
        self.begin(status, **{"Content_Length": len(body), **headers})
        self.wfile.write(body)

    def begin(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """Each route is a JSON value, bytes, or a function of the `Handler`."""

    request_queue_size = 32

    def __init__(self, routes, other=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes = routes
        self.other = other or status(404)
        self.requests, self.paths = [], []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        """Clients hang up on purpose here."""

    def stop(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


def status(code, body=b"", **headers):
    return lambda handler: handler.reply(code, body, **headers)


def silent(handler):
    handler.server.closing.wait()


def dripping(handler):
    handler.begin(200)
    while not handler.server.closing.wait(0.01):
        handler.wfile.write(b" ")


def endless(handler):
    handler.begin(200)
    while not handler.server.closing.is_set():
        handler.wfile.write(b" " * 65536)


def cut_short(handler):
    handler.reply(200, b"{}", Content_Length=100)
    handler.close_connection = True


def backend_routes(game):
    routes = {"": {"message": "Running"}, "index": index_of(game), "asset/list": {"pics": {}}}
    for kind in KINDS:
        items = game[f"{kind}s"]
        routes[f"{kind}/list"] = {item["id"]: f"Group/{item['id']}" for item in items}
        routes |= {f"{kind}/id/{item['id']}": wrapped(in_backend_style(item)) for item in items}
    return routes
