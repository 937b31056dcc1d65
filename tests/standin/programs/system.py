"""What the programs share: refusing a command line, and running the system's tools."""

import os


class Refusal(Exception):
    """The program prints each argument as an error and exits 1."""


def run(argv, config=None):
    """Return a command's exit status. With `config` it finds binutils, whatever PATH a test has set."""
    env = dict(os.environ)
    if config:
        env["PATH"] = os.path.dirname(config["ld"]) + os.pathsep + os.defpath
    status = os.waitstatus_to_exitcode(os.waitpid(os.posix_spawnp(argv[0], argv, env), 0)[1])
    return status if status >= 0 else 128 - status


def value_of(flag, rest):
    """Take the argument that follows a flag."""
    value = next(rest, None)
    if value is None:
        raise Refusal(f"argument to '{flag}' is missing (expected 1 value)")
    return value


def read(path):
    with open(path, "rb") as file:
        return file.read()


def write(path, data):
    with open(path, "wb") as file:
        file.write(data)
