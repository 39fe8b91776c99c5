"""Asking a server that a test has started."""

import json
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit


def fetch(address, path, body=None, method=None, **headers):
    connection = HTTPConnection(urlsplit(address).netloc)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    if body is not None:
        body, headers["Content-Type"] = json.dumps(body), "application/json"
    connection.request(method or ("POST" if body else "GET"), path, body, headers)
    response = connection.getresponse()
    content = response.read()
    connection.close()
    is_json = response.headers["Content-Type"] == "application/json" and content
    return SimpleNamespace(
        status=response.status,
        headers=response.headers,
        body=json.loads(content) if is_json else content,
    )
