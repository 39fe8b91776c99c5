"""A video site on the loopback interface, which can lose videos, throttle, stall and hang up."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

BOT_CHECK = "Sign in to confirm you’re not a bot"


def video_id(number):
    return f"video{number:06}"


def json3(text):
    event = {"tStartMs": 100, "dDurationMs": 800, "segs": [{"utf8": text}]}
    return json.dumps({"events": [event]}).encode()


class VideoSite(ThreadingHTTPServer):
    """Serves `pages` at /watch?v=ID, `results` at /search?q=WORDS and `files` at /NAME.

    `faults` holds, by id, words or name, what to do in place of the next answers. `block` is such
    a fault for every request, once `block_after` videos have been asked for. A fault is an HTTP
    status, a status with its Retry-After, a refusal's words, "stall", "cut", "cut silently"
    or, for a search, "incomplete".
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.results, self.files, self.faults = {}, {}, {}, {}
        self.block, self.block_after = None, 0
        self.asked, self.times, self.headers = [], [], []
        self.closing = threading.Event()
        # With these, no bare id and no control leads anywhere but here.
        self.options = {"address_template": f"{self.url}/watch?v={{id}}", "pause_seconds": 0}
        self.flags = ["--address-template", self.options["address_template"], "--pause-seconds=0"]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def add(self, id, video=b"", *, captions=None, **facts):
        self.files[f"{id}.mp4"] = video
        stream = {"url": f"{self.url}/{id}.mp4", "ext": "mp4"}
        self.pages[id] = {"id": id, "title": f"About {id}", "formats": [stream], **facts}
        if captions:
            self.files[f"{id}.json3"] = json3(captions)
            track = {"url": f"{self.url}/{id}.json3", "ext": "json3"}
            self.pages[id]["subtitles"] = {"en": [track]}

    def fault_for(self, name):
        if self.block and len({name for name in self.asked if "." not in name}) > self.block_after:
            return self.block
        return self.faults[name].pop(0) if self.faults.get(name) else None

    def content(self, path, name):
        if path == "/search":
            entries = [
                {"_type": "url", "url": f"{self.url}/watch?v={e['id']}", **e}
                for e in self.results.get(name, [])
            ]
            return json.dumps({"_type": "playlist", "id": "results", "entries": entries}).encode()
        if path == "/watch":
            return json.dumps(self.pages[name]).encode() if name in self.pages else None
        return self.files.get(name)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, address = self.server, urlsplit(self.path)
        fields = parse_qs(address.query)
        name = (fields.get("v") or fields.get("q") or [address.path[1:]])[0]
        site.asked.append(name)
        site.times.append(time.monotonic())
        site.headers.append(self.headers)
        body = site.content(address.path, name)
        match site.fault_for(name):
            case None:
                self._send(404 if body is None else 200, body or b"")
            case int(status):
                self._send(status)
            case (status, wait):
                self._send(status, headers={"Retry-After": wait})
            case "stall":
                self._send(200, body[:100], length=len(body))
                site.closing.wait(30)
            case "cut":
                self._send(200, body[: len(body) // 2], length=len(body))
            case "cut silently":
                self._send(200, body[: len(body) // 2], length=False)
            case "incomplete":
                page = json.loads(body)
                page |= {"entries": page["entries"][:1], "is_incomplete": True}
                self._send(200, json.dumps(page).encode())
            case words:
                self._send(200, json.dumps({"error": words}).encode())

    def _send(self, status, body=b"", *, length=None, headers=()):
        self.send_response(status)
        kind = "video/mp4" if ".mp4" in self.path else "application/json"
        fields = {"Content-Type": kind, "Set-Cookie": "visit=1", **dict(headers)}
        if length is not False:
            fields["Content-Length"] = length or len(body)
        for field, value in fields.items():
            self.send_header(field, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
