"""Checks how the static Linux binary resolves host names: `python3 tests/release/names.py BINARY`.

It runs in a network and a mount namespace of its own, with an empty /etc as in a bare container, so it
needs root. Its DNS server and its webhook are on that namespace's loopback.
"""

import os
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

DNS_NAMES = {"hooks.example.test", "nas.office.test", "printer.local"}
TYPE_A, NO_SUCH_NAME = 1, 3
asked: list[str] = []


def dns_reply(query: bytes) -> bytes:
    """Gives 127.0.0.1 for each of DNS_NAMES."""
    labels, at = [], 12
    while length := query[at]:
        labels.append(query[at + 1 : at + 1 + length].decode().lower())
        at += 1 + length
    name, (kind,) = ".".join(labels), struct.unpack_from("!H", query, at + 1)
    asked.append(name)
    answer = b""
    if name in DNS_NAMES and kind == TYPE_A:
        answer = struct.pack("!HHHIH4s", 0xC00C, TYPE_A, 1, 60, 4, socket.inet_aton("127.0.0.1"))
    flags = 0x8180 | (0 if name in DNS_NAMES else NO_SUCH_NAME)
    return query[:2] + struct.pack("!5H", flags, 1, bool(answer), 0, 0) + query[12 : at + 5] + answer


def serve_dns(server: socket.socket) -> None:
    while True:
        query, client = server.recvfrom(4096)
        server.sendto(dns_reply(query), client)


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def expect(binary: str, host: str, words: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        config = Path(home, ".config/hookhail/config.toml")
        config.parent.mkdir(parents=True)
        config.write_text(f"[channels.hook]\ntype = 'webhook'\nurl = 'http://{host}:8080/'")
        command, variables = [binary, "test-send", "hook"], {"HOME": home, "PATH": home}
        ran = subprocess.run(command, env=variables, cwd=home, capture_output=True, text=True, check=False)
    assert words in ran.stdout, f"{host}: {ran}"


def main(binary: str) -> None:
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "none", "/etc"], check=True)
    dns = socket.socket(type=socket.SOCK_DGRAM)
    dns.bind(("127.0.0.53", 53))
    threading.Thread(target=serve_dns, args=[dns], daemon=True).start()
    threading.Thread(target=HTTPServer(("127.0.0.1", 8080), Webhook).serve_forever, daemon=True).start()

    Path("/etc/hosts").write_text("127.0.0.1 localhost\n127.0.0.1 Listed.example.test alias # mine\n")
    expect(binary, "localhost", "delivered")
    expect(binary, "hooks.example.test", "/etc/resolv.conf names no DNS server")

    Path("/etc/resolv.conf").write_text("nameserver 127.0.0.53\nsearch office.test\n")
    for host in ("listed.example.test", "alias"):
        expect(binary, host, "delivered")
    assert not asked, f"names in /etc/hosts went to DNS: {asked}"
    for host in ("hooks.example.test", "nas", "printer.local"):
        expect(binary, host, "delivered")
    expect(binary, "unknown.example.test", "the name is not known")
    print("Names resolve.")


if __name__ == "__main__":
    if sys.argv[1] == "--inside":
        main(sys.argv[2])
    else:
        inside = [sys.executable, __file__, "--inside", os.path.abspath(sys.argv[1])]
        os.execvp("unshare", ["unshare", "--net", "--mount", *inside])
