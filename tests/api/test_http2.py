"""HTTP/2, against a server that closes each connection after two requests."""

import os
import subprocess

from hosts import SHEAF

SERVER = """
const [key, cert] = ["key", "cert"].map((name) => fs.readFileSync(name));
const server = http2.createSecureServer({ key, cert }).on("stream", (stream, headers) => {
  stream.on("error", () => {});
  if (stream.id > 3) return;
  stream.respond({ ":status": 200, "content-type": "text/html" });
  stream.end(`<p>The page at ${headers[":path"]}.`);
  if (stream.id === 3) stream.session.goaway(0, 3);
});
server.listen(0, "127.0.0.1", () => console.log(String(server.address().port)));
"""


def test_requests_that_a_closing_server_never_began_are_sent_again(tmp_path):
    words = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert".split()
    words += ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    subprocess.run(words, cwd=tmp_path, check=True, capture_output=True)
    with subprocess.Popen(["node", "-e", SERVER], cwd=tmp_path, stdout=subprocess.PIPE) as server:
        try:
            port = int(server.stdout.readline())
            ran = subprocess.run(
                [SHEAF, "bulk", "-", "--out=out", "--allow-private"],
                input="".join(f"https://127.0.0.1:{port}/{n}\n" for n in range(30)),
                cwd=tmp_path,
                env=os.environ | {"SSL_CERT_FILE": "cert"},
                capture_output=True,
                text=True,
                timeout=120,
            )
        finally:
            server.kill()
    assert "30 saved" in ran.stderr
