#!/usr/bin/env python3
"""Serve the sample site on loopback: serve.py [COMMAND...].

With a command, runs it with {site} replaced by the site's address, and then stops.
"""

import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def main(command: list[str]) -> int:
    handler = partial(QuietHandler, directory=str(Path(__file__).parent / "site"))
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    site = f"http://127.0.0.1:{server.server_port}"
    if not command:
        print(site, flush=True)
        server.serve_forever()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return subprocess.call([word.replace("{site}", site) for word in command])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
