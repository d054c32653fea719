"""Stand-ins on loopback for those whom dda asks: Telegram, and a time-stamping authority."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from .lab import Lab

# From a request's path and body to the body of the reply.
Service = Callable[[str, bytes], bytes]

AUTHORITY = """[tsa]
default_tsa = stamps
[stamps]
serial = serial
signer_cert = tsa.pem
signer_key = tsa.key
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
ess_cert_id_alg = sha256
[req]
distinguished_name = name
x509_extensions = stamping
[name]
[stamping]
extendedKeyUsage = critical, timeStamping
"""


@contextmanager
def served(service: Service) -> Iterator[str]:
    """Gives the service's URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            reply = service(self.path, self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200)
            self.send_header("content-length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@dataclass
class Telegram:
    sent: list[str] = field(default_factory=list)
    updates: list[dict[str, Any]] = field(default_factory=list)

    def __call__(self, path: str, body: bytes) -> bytes:
        asked = json.loads(body)
        result: Any = self.updates[asked.get("offset", 0) :]
        if path.endswith("/sendMessage"):
            self.sent.append(asked["text"])
            result = {"message_id": len(self.sent)}
        return json.dumps({"ok": True, "result": result}).encode()

    @property
    def nonce(self) -> str:
        return self.sent[-1].split()[-1]

    def says(self, user: int, text: str, **marks: Any) -> None:
        number, who = len(self.updates), {"id": user}
        message = {"message_id": 100 + number, "from": who, "chat": who, "text": text}
        message |= {"date": int(time.time()), **marks}
        self.updates.append({"update_id": number, "message": message})


def authority(lab: Lab) -> Service:
    office = lab.at("../authority")
    office.write("openssl.cnf", AUTHORITY)
    office.write("serial", "01\n")

    def openssl(words: str) -> None:
        office.call(["openssl", *words.split(), "-config", "openssl.cnf"]).exits(0)

    def stamp(_path: str, query: bytes) -> bytes:
        office.write("query", query)
        openssl("ts -reply -queryfile query -out reply")
        return (office.work / "reply").read_bytes()

    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tsa.key"
    openssl(f"req -x509 {key} -out tsa.pem -subj /CN=Authority")
    return stamp
