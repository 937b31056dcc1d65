"""Servers that are absent, slow, strict or wrong, and the token. A proxy on loopback spoils a real server's replies."""

import subprocess
import threading

import pytest
from buildgrid.common.protos.google.longrunning.operations_pb2 import Operation

from harness import kernel_source, need
from remote_fixtures import clone, counts, farm, local_outputs  # noqa: F401
from remote_server import api, free_port, grpc
from scons_ascend.engine.remote import endpoint
from scons_ascend.errors import AscendError
from scons_ascend.manifest.variables import Variables

pytestmark = [pytest.mark.slow, pytest.mark.installs]

# ruff: noqa: F811

TOKEN = "s3cr3t-t0ken"


@pytest.fixture
def one(npu):
    npu.kernels(add="aiv_only")
    return npu


def edit_results(proxy, change):
    def edit(operation):
        if operation.done:
            response = api.ExecuteResponse.FromString(operation.response.value)
            change(response)
            operation.response.value = response.SerializeToString()

    proxy.edit("Execute", Operation, edit)


def test_an_absent_server_is_warned_of_once_and_not_sought_when_nothing_runs(npu):
    npu.kernels(add="aiv_only", sub="aiv_only")
    word = f"remote=grpc://127.0.0.1:{free_port()}"
    run = npu.scons(word)
    assert run.err.count("warning") == 1 and "UNAVAILABLE" in run.err and len(run.compiled) == 2
    run = npu.scons(word, PYTHONPROFILEIMPORTTIME=1)
    assert "scons_ascend" in run.err and "grpc" not in run.err


def test_retries_are_bounded_and_a_passing_failure_is_survived(one, farm):
    proxy = farm.proxy()
    failures = [1, 2]
    proxy.before["Execute"] = lambda c: failures and failures.pop() and c.abort(grpc.StatusCode.UNAVAILABLE, "busy")
    run = one.scons(*farm.through(proxy))
    assert (counts(run), run.err) == ((1, 0, 0), "")
    failures += range(1, 100)
    run = one.scons(*farm.through(proxy), "cache=disable", "build_dir=other")
    assert (counts(run), run.err.count("warning"), len(proxy.requests("Execute"))) == ((0, 0, 1), 1, 6)


def test_a_stream_that_ends_early_is_taken_up_again(one, farm):
    proxy = farm.proxy()
    proxy.edit(
        "Execute", Operation, lambda update: setattr(update, "done", len(proxy.requests("Execute")) > 1 and update.done)
    )
    run = one.scons(*farm.through(proxy))
    assert (counts(run), run.err) == ((1, 0, 0), "") and proxy.requests("WaitExecution")


def test_a_stream_that_breaks_is_taken_up_again_and_results_hold_only_listed_files(one, farm):
    proxy = farm.proxy()
    contexts = []
    proxy.before["Execute"] = contexts.append
    updates = []

    def break_after_the_first(update):
        if updates:
            contexts[-1].abort(grpc.StatusCode.UNAVAILABLE, "connection reset")
        updates.append(update)
        return Operation(name=Operation.FromString(update).name).SerializeToString()

    proxy.after["Execute"] = break_after_the_first
    run = one.scons(*farm.through(proxy))
    assert (counts(run), run.err, len(proxy.requests("Execute"))) == ((1, 0, 0), "", 1)
    assert proxy.requests("WaitExecution")

    sent = {part.digest.hash: part.data for batch in proxy.requests("BatchUpdateBlobs") for part in batch.requests}
    assert proxy.requests("UpdateActionResult")
    for request in proxy.requests("UpdateActionResult"):
        action = api.Action.FromString(sent[request.action_digest.hash])
        listed = api.Command.FromString(sent[action.command_digest.hash]).output_paths
        assert {file.path for file in request.action_result.output_files} <= set(listed)


def test_the_failure_of_one_action_leaves_the_server_in_use(npu, farm):
    npu.kernels(add="aiv_only", sub="aiv_only", mul="aiv_only")
    proxy = farm.proxy()
    codes = [grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.INVALID_ARGUMENT]

    def fail(response):
        if codes:
            response.status.code = codes.pop().value[0]

    edit_results(proxy, fail)
    run = npu.scons(*farm.through(proxy), "-j1")
    assert (counts(run), run.err.count("warning"), "giving up" in run.err) == ((1, 0, 2), 1, False)


def test_a_server_with_other_digests_or_versions_gets_one_message(one, farm):
    def other_digests(capabilities):
        capabilities.cache_capabilities.digest_function[:] = [api.DigestFunction.SHA1]

    def later_version(capabilities):
        capabilities.low_api_version.major = capabilities.high_api_version.major = 3

    for change, said in ((other_digests, "does not take SHA-256"), (later_version, "speaks versions 3 to 3")):
        proxy = farm.proxy()
        proxy.edit("GetCapabilities", api.ServerCapabilities, change)
        run = one.scons(*farm.through(proxy), "cache=force")
        assert (said in run.err, run.err.count("warning"), len(proxy.calls)) == (True, 1, 1)


def test_a_slow_server_is_given_up(one, farm):
    proxy, release = farm.proxy(), threading.Event()
    proxy.before["Execute"] = lambda _: release.wait()
    try:
        run = one.scons(*farm.through(proxy), "remote_timeout=2")
    finally:
        release.set()
    assert counts(run) == (0, 0, 1) and run.err.count("warning") == 1 and "DEADLINE_EXCEEDED" in run.err


def test_only_missing_blobs_are_sent_within_the_batch_limit(npu, farm):
    headers = {f"h{n}.h": f"// {n}\n" + "//\n" * 300 for n in range(6)} | {"big.h": "// big\n" * 200_000}
    for name, text in headers.items():
        npu.write(name, text)
    npu.kernels(add="aiv_only", sub="aiv_only")
    includes = "".join(f'#include "{name}"\n' for name in headers)
    for name in ("add", "sub"):
        npu.write(f"{name}.cpp", kernel_source(name, before=f"{includes}char table[3000] = {{1}};"))
    proxy = farm.proxy()
    proxy.edit(
        "GetCapabilities",
        api.ServerCapabilities,
        lambda c: setattr(c.cache_capabilities, "max_batch_total_size_bytes", 2500),
    )
    assert counts(npu.scons(*farm.through(proxy))) == (2, 0, 0)
    batches = [[part.data for part in request.requests] for request in proxy.requests("BatchUpdateBlobs")]
    assert max(sum(map(len, batch)) for batch in batches) <= 2500
    assert max(sum(d.size_bytes for d in request.digests) for request in proxy.requests("BatchReadBlobs")) <= 2500
    assert sum(batch.count(headers["h0.h"].encode()) for batch in batches) == 1
    assert sum(len(chunks) == 2 for chunks in proxy.requests("Write")) == 1 and proxy.requests("Read")
    proxy.calls.clear()
    npu.write("h0.h", "// edited\n")
    assert counts(npu.scons(*farm.through(proxy)))[0] == 2
    sent = b"".join(data for _, requests, _ in proxy.calls for data in requests)
    assert b"// edited" in sent and b"// big" not in sent and headers["h1.h"].encode() not in sent


def test_a_blob_that_does_not_match_its_digest_is_not_used(one, farm):
    expected = local_outputs(one)
    clone(one, "first").scons(*farm.words)
    proxy = farm.proxy()

    def spoil(reply):
        for part in reply.responses:
            part.data = part.data[:-1] + b"!" if part.data.startswith(b"\x7fELF") else part.data

    proxy.edit("BatchReadBlobs", api.BatchReadBlobsResponse, spoil)
    run = one.scons(*farm.through(proxy))
    assert counts(run) == (0, 0, 1) and run.err.count("warning") == 1 and "does not match its digest" in run.err
    assert one.outputs() == expected


def test_an_output_outside_the_step_is_not_written(one, farm, tmp_path):
    proxy = farm.proxy()

    def add_strays(response):
        files = response.result.output_files
        for path in ("../stray", "add.cpp", str(tmp_path / "stray")):
            files.add(path=path, digest=files[0].digest)

    edit_results(proxy, add_strays)
    run = one.scons(*farm.through(proxy))
    assert counts(run) == (0, 0, 1) and "no output of the step" in run.err
    assert not list(tmp_path.rglob("stray")) and (one / "add.cpp").read_text() == kernel_source("add")


def test_a_damaged_entry_is_passed_over(one, farm):
    first = clone(one, "first")
    first.scons(*farm.words, "remote_mode=cache")
    proxy = farm.proxy()

    def swap(result):
        files = {file.path: file for file in result.output_files}
        files["00/output0"].digest.CopyFrom(files["00/record"].digest)

    proxy.edit("GetActionResult", api.ActionResult, swap)
    run = one.scons(*farm.through(proxy), "remote_mode=read-only")
    assert run.compiled == ["add (vec)"] and "damaged" in run.err and one.outputs() == first.outputs()


def test_tls_instance_platform_and_a_token_that_shows_nowhere(one, toolkit, farm, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    options += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [need("openssl"), *options.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    proxy = farm.proxy((key.read_bytes(), certificate.read_bytes()))
    one.sconstruct("""
        import os
        env.AscendProject("ascend.yaml")
        env.Command("env.txt", [], "env > $TARGET", ENV=os.environ)
    """)
    secret = {
        "SCONS_ASCEND_REMOTE_TOKEN": TOKEN,
        "GRPC_TRACE": "all",
        "GRPC_VERBOSITY": "DEBUG",
        "no_proxy": "127.0.0.1",
    }
    words = (*farm.through(proxy), "verbose=1", "explain=1", "cache=force")
    runs = [one.scons(*words, "build_dir=untrusted", **secret)]
    assert counts(runs[-1]) == (0, 0, 1) and proxy.calls == []

    words += (f"remote_ca={certificate}",)

    toolkit.faults({"match": ["ld.lld"], "run_before": ["sh", "-c", f"env > {one.root}/child.txt"]})
    farm.toolkit.faults({"match": [" -c "], "warn": f"a worker says {TOKEN}"})
    runs.append(one.scons(*words, "remote_platform=OSFamily=linux", ".", "plan", **secret))
    assert counts(runs[-1]) == (1, 0, 0) and "a worker says <token>" in runs[-1].err
    assert {metadata.get("authorization") for *_, metadata in proxy.calls} == {f"Bearer {TOKEN}"}
    sent = {part.digest.hash: part.data for batch in proxy.requests("BatchUpdateBlobs") for part in batch.requests}
    action = api.Action.FromString(sent[proxy.requests("Execute")[0].action_digest.hash])
    assert [(p.name, p.value) for p in action.platform.properties] == [("OSFamily", "linux")]

    proxy.before["GetCapabilities"] = lambda context: context.abort(grpc.StatusCode.UNAUTHENTICATED, f"bad {TOKEN}")
    runs.append(one.scons(*words, "remote_instance=team/a", "build_dir=refused", **secret))
    assert "UNAUTHENTICATED: bad <token>" in runs[-1].err
    assert proxy.requests("GetCapabilities")[-1].instance_name == "team/a"
    assert not any(TOKEN in run.text for run in runs)
    files = [path for top in (one.root, tmp_path / "cache") for path in top.rglob("*") if path.is_file()]
    assert {"child.txt", "env.txt", "plan.json"} <= {path.name for path in files}
    assert [path for path in files if TOKEN.encode() in path.read_bytes()] == []


def test_a_token_needs_tls_except_on_loopback(monkeypatch):
    """This checks the text of the URL alone, and connects to nothing."""
    monkeypatch.setattr(endpoint, "take_token", lambda: TOKEN)
    for url in ("grpc://localhost:1", "grpc://127.0.0.1:1", "grpc://[::1]:1", "grpcs://farm.invalid:1"):
        assert endpoint.endpoint_of(Variables(remote=url)).address == url.partition("//")[2]
    for url in ("grpc://farm.invalid:1", "grpc://127.0.0.1.invalid:1"):
        with pytest.raises(AscendError, match="without TLS"):
            endpoint.endpoint_of(Variables(remote=url))


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (f"remote=grpc://me:{TOKEN}@127.0.0.1:1", "URL of remote= is not understood"),
        ("remote=grpc://127.0.0.1:1 remote_jobs=0", "remote_jobs=0 is not a whole number"),
        ("remote=grpc://127.0.0.1:1 remote_platform=linux", "remote_platform=linux is not understood"),
        ("remote=grpcs://127.0.0.1:1 remote_ca=add.cpp", "holds no certificate"),
    ],
)
def test_bad_settings_get_one_error(one, words, said):
    run = one.scons(*words.split(), fails=True)
    assert said in run.err and run.err.count("error") == 1 and TOKEN not in run.text
