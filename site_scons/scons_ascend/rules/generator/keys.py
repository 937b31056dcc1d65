"""The keys of a generator."""

from scons_ascend.manifest.keys import ARGUMENTS, FILTER_KEYS, NEEDS_KEY
from scons_ascend.manifest.schema import PATTERN, TEXT, WORD, list_of, matching

#: A relative path with no '..' in it.
_INSIDE_PREFIX = matching(r"(?!/)(?!(.*/)?\.\.(/|$)).+", "a folder inside the prefix")

GENERATOR_KEYS = {
    "command": ARGUMENTS.about("Runs in the manifest's folder and writes into {out}."),
    "inputs": list_of(PATTERN).about("Files or globs that it reads."),
    "outputs": list_of(WORD).about("Files or globs that it writes, relative to {out}."),
    "install": _INSIDE_PREFIX.about("Where 'install' puts {out}."),
    "environment": list_of(TEXT).about("Environment variables that it reads."),
    **FILTER_KEYS,
    **NEEDS_KEY,
}
