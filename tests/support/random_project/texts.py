"""The sources and headers of a random project. The object shows which copy of each header was read."""

import re

#: Each header defines one macro. All but the optional ones always have a copy in base/.
HEADERS = {
    "a.h": "A",
    "b.h": "B",
    "sub/c.h": "C",
    "cube.h": "CORE",
    "vec.h": "CORE",
    "p1.h": "PICKED",
    "p2.h": "PICKED",
}
HEADERS["tuning.h"] = "TUNING"
OPTIONAL = {"maybe.h": "MAYBE", "sub/flag.h": "UNUSED", "site.h": "UNUSED"}
FOLDERS = ("src", "first", "second", "cube_only", "system", "from_variable", "base")
PARTS = {
    "A": '#include "a.h"',
    "B": "#include <b.h>",
    "C": '#include "sub/c.h"',
    "CORE": '#ifdef __DAV_CUBE__\n#include "cube.h"\n#else\n#include "vec.h"\n#endif',
    "PICKED": "#include PICK",
    "MAYBE": '#if __has_include("maybe.h")\n#include "maybe.h"\n#else\n#define MAYBE 0\n#endif',
    "FLAG": "#if __has_include(<sub/flag.h>)\n#define FLAG 1\n#else\n#define FLAG 0\n#endif",
    "VENDOR": "#ifdef __CCE__\n#include <vendor.h>\n#else\n#define VENDOR 0\n#endif",
    "sizeof(__DATE__) + __DATE__[10]": "",
    "(long)__FILE__": "",
}
VENDOR = """\
#include "tuning.h"
#if __has_include(<site.h>)
#define VENDOR (TUNING + {value})
#else
#define VENDOR (TUNING - {value})
#endif
"""


def source_text(entry, random):
    parts = [part for part in PARTS if random.random() < 0.7]
    values = "".join(f"y[{i}] = {value}; " for i, value in enumerate((*parts, "N", "CHIP", "VALUE")))
    return (
        '#ifdef __CCE__\n#include "kernel_operator.h"\n#endif\n'
        + "".join(f"{PARTS[part]}\n" for part in parts)
        + f"#ifndef CHIP\n#define CHIP 0\n#endif\n#define VALUE {random.randint(1, 3)} // version\n"
        + f'extern "C" __global__ __aicore__ void {entry}(__gm__ long* y) {{ {values}}}\n'
    )


def host_source_text(function, random):
    """It is both C and C++."""
    parts = [part for part in PARTS if part != "(long)__FILE__" and random.random() < 0.8]
    values = ", ".join((*parts, "N", "COMPILER", "VALUE"))
    return (
        "".join(f"{PARTS[part]}\n" for part in parts)
        + f"#ifndef COMPILER\n#define COMPILER 0\n#endif\n#define VALUE {random.randint(1, 3)} // version\n"
        + f"int {function}(void) {{ volatile long values[] = {{{values}}}; return (int)values[0]; }}\n"
    )


def header_text(folder, name, version):
    macro = {**HEADERS, **OPTIONAL}[name]
    more, value = ('#include "b.h"\n', "B + ") if name == "a.h" else ("", "")
    number = sum(f"{folder}/{name}".encode())
    return f"{more}#undef {macro}\n#define {macro} {value}{number}{version} // version\n"


def next_version(text):
    return re.sub(r"(\d) // version", lambda match: f"{int(match[1]) % 3 + 1} // version", text)
