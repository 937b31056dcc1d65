"""Run one call of a program: apply the scripted faults around it, and log it."""

import os
import sys
import time
from _json import encode_basestring_ascii as quote  # json itself would double the start-up time

from .system import Failed, Refusal, read, run

LOGGED_VARIABLES = (
    *("ASCEND_HOME_PATH", "CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "LANG", "LC_ALL"),
    *("LD_LIBRARY_PATH", "LIBRARY_PATH", "PATH", "SOURCE_DATE_EPOCH", "TMPDIR"),
)


def main(tool, root, config):
    start = time.time()
    cwd = os.getcwd()
    config["root"] = root
    try:
        arguments = expand(sys.argv[1:])
        faults = faults_for(root, " ".join([tool, *arguments]))
        status = call(tool, arguments, config, faults)
    except Refusal as refusal:
        for message in refusal.args:
            print(f"{tool}: error: {message}", file=sys.stderr)
        status = 1
    except OSError as error:
        print(f"{tool}: error: {error}", file=sys.stderr)
        status = 1
    log_call(tool, root, cwd, start, status)
    sys.stdout.flush()
    sys.stderr.flush()
    if status < 0:
        die_of(-status)
    os._exit(status)


def log_call(tool, root, cwd, start, status):
    """Add one line of JSON to the log. It is a single write, so that calls at the same time do not mix."""
    env = {}
    for name in LOGGED_VARIABLES:
        if name in os.environ:
            env[name] = quote(os.environ[name])
    fields = {
        "tool": quote(tool),
        "argv": "[" + ", ".join(map(quote, sys.argv)) + "]",
        "cwd": quote(cwd),
        "start": start,
        "end": time.time(),
        "status": status,
        "env": json_object(env),
    }
    log = os.open(root + "/calls.jsonl", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
    os.write(log, f"{json_object(fields)}\n".encode())


def json_object(fields):
    """The values are numbers, or JSON text already."""
    members = [f'"{name}": {value}' for name, value in fields.items()]
    return "{" + ", ".join(members) + "}"


def expand(arguments):
    """Replace each @file by the words in it."""
    words = []
    for argument in arguments:
        if argument.startswith("@") and os.path.isfile(argument[1:]):
            import shlex

            words += shlex.split(os.fsdecode(read(argument[1:])))
        else:
            words.append(argument)
    return words


def faults_for(root, command):
    """Merge the rules that match. Where two give the same action, the first stands."""
    faults = {}
    if os.path.exists(root + "/faults.json"):
        import json

        for rule in reversed(json.loads(read(root + "/faults.json"))):
            matches = all(text in command for text in rule.get("match", ()))
            is_excluded = any(text in command for text in rule.get("unless", ()))
            if matches and not is_excluded:
                faults.update(rule)
    return faults


def call(tool, arguments, config, faults):
    """Return the exit status, or minus the signal to die of."""
    if "run_before" in faults:
        run(faults["run_before"])
    held_memory = b"x" * (faults.get("allocate_mb", 0) << 20)
    time.sleep(faults.get("sleep", 0))
    if "warn" in faults:
        print(faults["warn"], file=sys.stderr, flush=True)
    if "signal" in faults:
        return -signal_number(faults["signal"])
    if "fail" in faults:
        print(faults["fail"], file=sys.stderr, flush=True)
        status = 1
    elif faults.get("no_output"):
        status = 0
    else:
        try:
            status = work(tool, arguments, config, faults)
        except Failed as failure:
            status = failure.status
    if "run_after" in faults:
        run(faults["run_after"])
    time.sleep(faults.get("sleep_after", 0))
    del held_memory
    return status


def signal_number(number_or_name):
    if isinstance(number_or_name, int):
        return number_or_name
    import signal

    return signal.Signals[number_or_name].value


def work(tool, arguments, config, faults):
    if tool == "ld.lld":
        from . import linker

        return linker.main(arguments, config, faults)
    if tool.startswith("llvm-"):
        binutils_program = os.path.join(os.path.dirname(config["ld"]), tool.removeprefix("llvm-"))
        return run([binutils_program, *arguments], config)
    from . import compiler

    return compiler.main(arguments, config, faults)


def die_of(number):
    import resource
    import signal

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
