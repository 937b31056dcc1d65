"""Finding out which of the user's words are the tool's, for commands that read them too.

Only the SConstruct knows the option ``variable_prefix``. So SCons is run once with a result file
for each prefix that is possible. The file that the tool writes shows which prefix it listens to.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping

from scons_ascend.cli import plan_client
from scons_ascend.manifest.variables import FULL_PREFIX, HELP


def find_prefix(root: str, words: Mapping[str, str]) -> str:
    """Return the project's prefix. If it has one that no word uses, return the full prefix."""
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        result_files = {}
        for number, prefix in enumerate(_possible_prefixes(words)):
            result_files[prefix] = os.path.join(folder, f"result{number}.json")
        trial_words = dict(words)
        for prefix, path in result_files.items():
            trial_words[f"{prefix}result_file"] = path
        # The full prefix would win over the others. The environment counts only if none is right.
        environment = {"SCONS_ASCEND_RESULT_FILE": trial_words.pop(f"{FULL_PREFIX}result_file")}

        settings = {"paper": "1", "plan_file": os.path.join(folder, "plan.json")}
        plan_client.run_scons(root, trial_words, settings, environment)
        for prefix, path in result_files.items():
            if os.path.exists(path):
                return prefix
    # SCons stopped early. The command's own run of it reports why.
    return ""


def _possible_prefixes(words: Mapping[str, str]) -> list[str]:
    prefixes = {"", FULL_PREFIX}
    for word in words:
        for name in HELP:
            if word.endswith(name):
                prefixes.add(word.removesuffix(name))
    return sorted(prefixes)
