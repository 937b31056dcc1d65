"""What the programs share: refusing a command line, and running the system's tools."""

import os


class Refusal(Exception):
    """The program prints each argument as an error and exits 1."""


class Failed(Exception):
    """A tool of the system has failed and said why. The program exits with the same status."""

    def __init__(self, status):
        self.status = status


def run(argv, config=None):
    """Return a command's exit status. With `config` it finds binutils, whatever PATH a test has set."""
    env = dict(os.environ)
    if config:
        env["PATH"] = os.path.dirname(config["ld"]) + os.pathsep + os.defpath
    process_id = os.posix_spawnp(argv[0], argv, env)
    _, wait_status = os.waitpid(process_id, 0)
    status = os.waitstatus_to_exitcode(wait_status)
    if status < 0:
        # A shell reports a signal in this way.
        return 128 - status
    return status


def run_or_fail(argv, config):
    status = run(argv, config)
    if status != 0:
        raise Failed(status)


class TemporaryFolder:
    """Like tempfile.TemporaryDirectory, which takes too long to import."""

    def __enter__(self):
        parent = os.environ.get("TMPDIR") or "/tmp"
        self.path = os.path.abspath(f"{parent}/standin-{os.urandom(8).hex()}")
        os.mkdir(self.path)
        return self.path

    def __exit__(self, *exception):
        for name in os.listdir(self.path):
            os.unlink(f"{self.path}/{name}")
        os.rmdir(self.path)


def default_object_name(source):
    name, _ = os.path.splitext(os.path.basename(source))
    return name + ".o"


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
