"""Plain HTTP to a server that the test started, with the path sent exactly as given."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit


class Client:
    def __init__(self, url):
        self.url = url
        self._parts = urlsplit(url)

    def send(self, path="", body=None, headers=None):
        """The status and the body. A path without a leading slash is relative to the page."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        with closing(HTTPConnection(self._parts.hostname, self._parts.port, timeout=90)) as connection:
            target = path if path.startswith("/") else self._parts.path + path
            connection.request("GET" if body is None else "POST", target, data, headers or {})
            response = connection.getresponse()
            return response.status, response.read()

    def json(self, path, body=None):
        status, answer = self.send(path, body)
        assert status == 200, answer
        return json.loads(answer)

    def do(self, command_name, **body):
        return self.json(f"do/{command_name}", body)

    def refusal(self, command_name, **body):
        status, answer = self.send(f"do/{command_name}", body)
        assert status == 400, answer
        return json.loads(answer)["error"]
