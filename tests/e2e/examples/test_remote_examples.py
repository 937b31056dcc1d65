"""The server that docs/remote.md starts executes the build that the page sends, on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest

import published
import standin
from harness import need
from manual import replaced, runs, shell, without_install
from remote_fixtures import WORKERS_TOOLKIT, compiles
from remote_server import free_port

pytestmark = [pytest.mark.slow, pytest.mark.installs]


@contextmanager
def serving(commands, folder, port):
    log = folder / "log"
    with log.open("w") as file:
        server = subprocess.Popen(
            ["bash", "-ec", commands], cwd=folder, stdout=file, stderr=file, start_new_session=True
        )
    try:
        while True:
            assert server.poll() is None, log.read_text()
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.02)
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@runs("remote.md", server="buildbox-casd", client="scons remote=")
def test_one_machine_compiles_for_a_client(npu, toolkit, tmp_path, server, client):
    need("bwrap")
    workers = standin.install(tmp_path / "workers")
    port = free_port()
    folder = tmp_path / "server"
    folder.mkdir()

    # The tests' own copy of BuildStream saves a download in each run.
    start = without_install(server.commands)
    (folder / "bst").symlink_to(published.package("buildstream==2.8.1"))
    start = replaced(start, "127.0.0.1:50051", f"127.0.0.1:{port}")
    # The stand-in toolkit is written in Python, and logs its calls in its own folder.
    start = replaced(start, "/etc/alternatives;", f"/etc/alternatives {sys.base_prefix};")
    start = replaced(start, "--jobs=16", f"--jobs=16 --runner-arg=--bind-mount={workers.root}:{WORKERS_TOOLKIT}")

    build = replaced(without_install(client.commands), "grpcs://farm.example:443", f"grpc://127.0.0.1:{port}")
    build = replaced(build, "/usr/local/Ascend/cann", WORKERS_TOOLKIT)
    npu.kernels(add="aiv_only")
    with serving(start, folder, port):
        run = shell(npu, build)
    assert run.linked == ["add.o"]
    assert (compiles(workers), compiles(toolkit)) == (1, 0), run.text
