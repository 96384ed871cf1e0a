"""Stand-ins on loopback for the services that reach phones, and a real ntfy server."""

import json
import secrets
import select
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import httpx

from tests.support.parts import Process, free_port, wait_for

TOPIC = "floorwatch-7f3a9c1e5b2d48e6a0c4f7193d8b6e52"


class Service:
    """Keeps the JSON of each POST that it takes. `fault` is None, "hang", or a status to answer with."""

    def __init__(self):
        self.taken, self.fault, self.body, self.gets, self.lock = [], None, b"", [], threading.Lock()
        self._waiting = set()  # the sockets of requests that have no answer yet
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                length = int(self.headers.get("Content-Length", 0))
                if len(body := self.rfile.read(length)) < length:
                    return  # the daemon was killed while it sent this
                with service.lock:
                    service._waiting.add(self.request)
                    status, answer = service.answer(self.command, urlsplit(self.path), body)
                while service.fault == "hang" and not status and not select.select([self.request], [], [], 0.05)[0]:
                    pass  # until the client gives up
                with service.lock:
                    service._waiting.remove(self.request)
                if status:
                    self.send_response_only(status)
                    self.end_headers()
                    self.wfile.write(answer)

            do_GET = do_POST

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None  # a daemon that was killed
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def connections(self):
        """One that its client has given up on does not count, though its thread here may not have noticed yet."""
        return len(self._waiting) - len(select.select(self._waiting, [], [], 0)[0])

    def answer(self, method, url, body):
        if self.fault:
            return (None if self.fault == "hang" else self.fault), b""
        if method == "POST":
            self.taken.append(json.loads(body) | {"at": time.monotonic()})
        else:
            self.gets.append(url.path)
        return 200, self.body

    def events(self, name):
        return [each for each in self.taken if each["event"] == name]

    def close(self):
        self.fault = None
        self.server.shutdown()
        self.server.server_close()


class Pushover(Service):
    """Holds its client to Pushover's documented limits, and lists each breach."""

    USER, TOKEN = "u" + "S3cretUser" * 2 + "123456789", "a" + "S3cretToken" * 2 + "1234567"

    def __init__(self):
        self.breaches, self._refused, self._polled_at, self._failed_at = [], {}, {}, 0
        super().__init__()

    def contact(self, name, more="", user=USER):
        keys = f'user = "{user}", token = "{self.TOKEN}", api = "{self.url}"'
        return f'[[contact]]\nname = "{name}"\npushover = {{ {keys} }}\n{more}\n'

    def forgive(self):
        """A daemon that has just started cannot know of the last one's requests."""
        self._refused, self._polled_at, self._failed_at = {}, {}, 0

    def ringing(self):
        return [m for m in self.taken if m.get("retry") == "30" and not (m["acknowledged"] or m["cancelled"])]

    def answer(self, method, url, body):
        now, form = time.monotonic(), dict(parse_qsl(body.decode() or url.query))
        self._require(self.connections <= 2, "more than two connections")
        self._require(not 0.5 < now - self._failed_at < 5, "less than 5 s after a 5xx")
        self._require((url, body) not in self._refused, "a 4xx was repeated unchanged")
        if self.fault == "hang":
            return None, b""
        wrong = [key for key, right in (("token", self.TOKEN), ("user", self.USER)) if form.get(key, right) != right]
        fault = None if self.fault == 429 and "messages" not in url.path else self.fault  # the quota is of messages
        if status := fault or (400 if wrong else None):
            if status < 500:
                self._refused[url, body] = status
            else:
                self._failed_at = now
            return status, json.dumps({"status": 0, **dict.fromkeys(wrong, "invalid")}).encode()
        if "messages" in url.path:  # the quota is back, so words that were refused for it may be sent again
            self._refused = {sent: status for sent, status in self._refused.items() if status != 429}
        return 200, json.dumps({"status": 1, **self._obey(url.path.removesuffix(".json"), form, now)}).encode()

    def _obey(self, path, form, now):
        last = path.rpartition("/")[2]
        if path == "/1/messages":
            self._require(0 < len(form["message"]) <= 1024 and len(form["title"]) <= 250, "too long")
            emergency = form["priority"] == "2"
            self._require(not emergency or (int(form["retry"]) >= 30 and int(form["expire"]) <= 10800), "retry")
            receipt = {"receipt": secrets.token_hex(15)} if emergency else {}
            self.taken.append(form | receipt | {"at": now, "acknowledged": 0, "cancelled": False})
            return receipt
        if path.startswith("/1/receipts/cancel_by_tag/"):
            for message in self.taken:
                message["cancelled"] |= last in message.get("tags", "").split(",")
        elif path.startswith("/1/receipts/"):
            self._require(now - self._polled_at.get(last, 0) >= 5, "a receipt was polled within 5 s")
            self._polled_at[last] = now
            return {"acknowledged": next(m["acknowledged"] for m in self.taken if m.get("receipt") == last)}
        else:
            self._require(path == "/1/users/validate", f"no such path: {path}")
        return {}

    def _require(self, holds, breach):
        if not holds:
            self.breaches.append(breach)


class Ntfy(Process):
    """The real server, and a phone that reads it."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(trust_env=False)
        self.config = folder / "ntfy.yml"

    def start(self, settings=""):
        self.config.write_text(f"listen-http: 127.0.0.1:{self.port}\ncache-file: {self.folder}/ntfy.db\n{settings}")
        self.process = subprocess.Popen(["ntfy", "serve", "--config", self.config], stderr=subprocess.DEVNULL)
        wait_for(self._answers, what="ntfy")
        return self

    def contact(self, name, topic=TOPIC, more=""):
        return f'[[contact]]\nname = "{name}"\nntfy = {{ url = "{self.url}/{topic}"{more} }}\n'

    def messages(self, topic=TOPIC, **options):
        time.sleep(0.2)  # the server limits requests
        lines = self.http.get(f"{self.url}/{topic}/json?poll=1", **options).raise_for_status().text.splitlines()
        return [json.loads(line) for line in lines]

    def press(self, message, label):
        (action,) = (action for action in message["actions"] if action["label"] == label)
        self.http.post(action["url"], content=action["body"], headers=action.get("headers")).raise_for_status()

    def _answers(self):
        try:
            return self.http.get(f"{self.url}/v1/health").is_success
        except httpx.TransportError:
            return False
