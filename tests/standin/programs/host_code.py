"""Turn the preprocessed host pass of a single-source file into C++ that the system's compiler accepts."""

import re

# The preprocessor puts these words in place of the keywords, so that the functions can be found afterwards.
MARKING_MACROS = ["-D__global__=standin_global", "-D__aicore__=standin_aicore"]

# The text that must stay as it is, even if it looks like a launch or holds one of those words.
_DIRECTIVE = r"^#.*"
_RAW_STRING = r'R"(?P<delimiter>[^\s(]*)\((?s:.*?)\)(?P=delimiter)"'
_STRING = r'"(?:\\.|[^"\\\n])*"'
_CHARACTER = r"(?<!\w)'(?:\\.|[^'\\\n])+'"
_SHIFT_OPERATOR = r"\boperator\s*<<"
# The text that changes. A function's head ends where its body starts, or at a semicolon.
_LAUNCH = r"(?P<launch><<<[^;]*?>>>(?=\s*\())"
_HEAD = r"(?P<head>\bstandin_(?:global|aicore)\b[^{;]*[{;])"
_ANY = "|".join([_DIRECTIVE, _RAW_STRING, _STRING, _CHARACTER, _SHIFT_OPERATOR, _LAUNCH, _HEAD])

_NAME_BEFORE_BRACKET = r"(\w+)\s*(?:<[^()]*>)?\s*\("
_LAUNCH_DECLARATION = 'extern "C" __attribute__((visibility("hidden"))) int standin_launch(const char*);'


def as_host_code(text):
    """Return plain C++, and the names of the device functions that are declared without a body."""
    declared = set()

    def replace(match):
        if match["launch"]:
            # Only the line breaks and line markers stay, so that messages name the right lines.
            return "".join(re.findall(r"\n(?:#.*)?", match["launch"]))
        if not match["head"]:
            return match.group()
        name = _function_name(match["head"])
        head = re.sub(r"\bstandin_(global|aicore)\b", "", match["head"])
        is_kernel = "standin_global" in match["head"]
        has_body = head.endswith("{")
        if is_kernel and has_body:
            return f'{head} if (standin_launch("{name}")) return;'
        if not is_kernel and not has_body and name:
            declared.add(name)
        return head

    text = re.sub(_ANY, replace, text, flags=re.MULTILINE)
    # The first line names the source file. It is repeated, so that the new line moves no other.
    first_line, _, rest = text.partition("\n")
    return "\n".join([first_line, _LAUNCH_DECLARATION, first_line, rest]), declared


def _function_name(head):
    for name in re.findall(_NAME_BEFORE_BRACKET, head):
        # This passes over __attribute__ and the like.
        if not name.startswith("__"):
            return name
    return ""
