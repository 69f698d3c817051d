"""HTTPS on loopback, for an app that is one function."""

import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from kubeflow_eks.sandbox.processes import LOOPBACK

HTML = {"content-type": "text/html"}


def write_certificate(authority, folder, names=("localhost",)):
    """The path of a certificate for this machine, with its key."""
    pair, path = authority.issue(names), folder / "server.pem"
    path.write_bytes(pair.certificate + pair.key)
    return path


@contextmanager
def serving_https(app, port, certificate):
    """`app` takes a method, target, headers and body, and returns a status, headers and text."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            received = {name.lower(): value for name, value in self.headers.items()}
            status, headers, text = app(self.command, self.path, received, body)
            self.send_response(status)
            for name, value in headers.items() if isinstance(headers, dict) else headers:
                self.send_header(name, value)
            if "content-length" not in dict(headers):
                self.send_header("content-length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

        do_POST = do_GET

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    with ThreadingHTTPServer((LOOPBACK, port), Handler) as server:
        # A browser opens connections that it never uses, so no handshake may hold up the others.
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
