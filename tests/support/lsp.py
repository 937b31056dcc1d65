"""A real clangd, driven over the Language Server Protocol as an editor would."""

import json
import os
import subprocess
import threading
from pathlib import Path
from urllib.parse import unquote, urlparse

from harness import need


class Clangd:
    """It gets none of the project's environment. Set CLANGD to try another release."""

    def __init__(self, root):
        self.root = Path(root)
        argv = [need(os.environ.get("CLANGD", "clangd")), "--background-index=false", "--enable-config=false", "-j=1"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(argv, cwd="/", env={}, **pipes)
        self._count = 0
        self._request("initialize", {"rootUri": self.root.as_uri(), "capabilities": {}})
        self._send("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def diagnostics(self, path, text=None):
        """Open a file, or give it new text, and return all that the editor shows for it."""
        file = self.root / path
        self._count += 1
        document = {"uri": file.as_uri(), "languageId": "cpp", "version": self._count}
        text = file.read_text(errors="replace") if text is None else text
        self._send("textDocument/didOpen", {"textDocument": {**document, "text": text}})
        reply = self._await(lambda message: message.get("params", {}).get("version") == self._count)
        return reply["params"]["diagnostics"]

    def errors(self, path, text=None):
        """Such as ["3: Use of undeclared identifier 'x'"]."""
        errors = [one for one in self.diagnostics(path, text) if one["severity"] == 1]
        return [f"{one['range']['start']['line'] + 1}: {one['message'].splitlines()[0]}" for one in errors]

    def definition(self, path, word):
        """The file that go-to-definition leads to, from the last use of a word in an open file."""
        before = (self.root / path).read_text().rpartition(word)[0]
        position = {"line": before.count("\n"), "character": len(before.rpartition("\n")[2])}
        document = {"uri": (self.root / path).as_uri()}
        places = self._request("textDocument/definition", {"textDocument": document, "position": position})
        return Path(unquote(urlparse(places[0]["uri"]).path)) if places else None

    def close(self, path):
        self._send("textDocument/didClose", {"textDocument": {"uri": (self.root / path).as_uri()}})

    def _send(self, method, params, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _request(self, method, params):
        self._count += 1
        self._send(method, params, id=self._count)
        return self._await(lambda message: message.get("id") == self._count)["result"]

    def _await(self, is_wanted):
        watchdog = threading.Timer(300, self._process.kill)
        watchdog.start()
        try:
            while header := self._process.stdout.readline():
                self._process.stdout.readline()
                if is_wanted(message := json.loads(self._process.stdout.read(int(header.split()[1])))):
                    return message
        finally:
            watchdog.cancel()
        raise AssertionError("clangd ended")


def leave_built_ins_to_the_compiler(toolkit):
    """As in a real toolkit, the headers then lack the types and intrinsics that an editor's prelude has to supply."""
    (header,) = toolkit.root.glob("*/asc/include/kernel_operator.h")
    built_in = (
        "struct half",
        "struct bfloat16_t",
        "enum pipe_t",
        "enum mem_dsb_t",
        "__aicore__ inline void pipe_barrier",
    )
    lines = header.read_text().splitlines(keepends=True)
    header.write_text("".join(f"#ifndef __CCE__\n{s}#endif\n" if s.startswith(built_in) else s for s in lines))
