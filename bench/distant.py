"""Makes a loopback site look like a distant one: TLS with HTTP/2, gzip, and latency."""

import asyncio
import contextlib
import gzip
import os
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path


def secure(root: Path) -> str:
    """Gzips the pages and makes a certificate that later commands trust. Gives nginx's lines."""
    for page in root.glob("*/*.html"):
        page.with_suffix(".html.gz").write_bytes(gzip.compress(page.read_bytes(), 5))
    key, certificate = root / "key.pem", root / "certificate.pem"
    words = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=bench -days 1".split()
    words += ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    words += ["-keyout", str(key), "-out", str(certificate)]
    subprocess.run(words, check=True, capture_output=True)
    os.environ["SSL_CERT_FILE"] = str(certificate)
    return f"ssl_certificate {certificate}; ssl_certificate_key {key}; gzip_static on;"


@contextlib.contextmanager
def delay(port: int, to_port: int, seconds: float) -> Iterator[None]:
    """Relays one port to another, and holds back whatever the client sends."""
    loop = asyncio.new_event_loop()

    async def carry(
        reader: asyncio.StreamReader, writer: asyncio.StreamWriter, wait: float
    ) -> None:
        with contextlib.suppress(ConnectionError):
            while data := await reader.read(1 << 18):
                loop.call_later(wait, writer.write, data) if wait else writer.write(data)
        loop.call_later(wait, writer.close)

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        answers, requests = await asyncio.open_connection("127.0.0.1", to_port)
        await asyncio.gather(carry(reader, requests, seconds), carry(answers, writer, 0))

    loop.run_until_complete(asyncio.start_server(relay, "127.0.0.1", port, backlog=1024))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(loop.stop)
