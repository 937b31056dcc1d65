"""The drawings of the graph, and the report in a real browser."""

import json
import os
from html.parser import HTMLParser
from itertools import pairwise
from xml.etree import ElementTree

import pytest

from harness import A2, kernel_source, need

pytestmark = pytest.mark.slow

ODD = "<b id=x>&amp;'`$ {script}] 核.h"


class Page(HTMLParser):
    """The elements of a page, and the texts under each id."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.texts, self._open = [], {}, []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        if tag not in ("meta", "input"):
            self._open.append(dict(attributes).get("id"))

    def handle_endtag(self, tag):
        self._open.pop()

    def handle_data(self, text):
        for name in self._open:
            self.texts.setdefault(name, []).append(text)


def rendered(project, path):
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={project.root.parent}/browser"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    return Page(project.command(need("chromium"), *flags, "--dump-dom", (project / path).as_uri()).out)


def test_drawings_keep_names_as_text(npu):
    npu.kernels(a="aiv_only", mixed="mix_aic_1_2")
    npu.write('q"\\N.cpp', kernel_source("a", before=f'#include "{ODD}"'))
    npu.replace("ascend.yaml", "a.cpp", "q*.cpp")
    npu.write(ODD, "")
    npu.scons()
    drawing = npu.cli("graph", "mixed", "--json").json
    names = {node["id"]: node["name"] for node in drawing["nodes"] if node["kind"] != "group"}
    cube, vec = (f"compile mixed ({core}) mixed.cpp" for core in ("cube", "vec"))
    link = "link build/ascend910b1/release/kernels/mixed.o"
    edges = {(names[edge["from"]], names[edge["to"]]) for edge in drawing["edges"] if edge["from"] in names}
    assert edges == {("mixed.cpp", cube), ("mixed.cpp", vec), (cube, link), (vec, link), (link, "mixed")}

    svg = npu.command(need("dot"), "-Tsvg", stdin=npu.cli("graph").out).out
    texts = {element.text for element in ElementTree.fromstring(svg).iter() if element.tag.endswith("}text")}
    assert {ODD, 'q"\\N.cpp', "a", "mixed"} <= texts
    mermaid = npu.cli("graph", "a", "--format", "mermaid").out
    assert '["#60;b id#61;x#62;#38;amp#59;#39;#96;#36; #123;script#125;#93; 核.h"]' in mermaid
    assert '["q#34;#92;N.cpp"]' in mermaid
    assert "mixed" not in mermaid


def test_the_report_shows_the_last_build(npu, toolkit):
    npu.kernels(slow="aiv_only", cached="aiv_only", idle="aiv_only", broken="aiv_only")
    npu.write("slow.cpp", kernel_source("slow", before=f'#include "{ODD}"\n#include "<!--</script>.h"'))
    npu.write("cached.cpp", kernel_source("cached", before=f'#include "{ODD}"'))
    npu.write(ODD, "")
    npu.write("<!--</script>.h", "")
    npu.replace("broken.cpp", "x[0] = 1", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); nothing")
    assert "no build to report on" in npu.cli("report", fails=True).err
    npu.scons("soc=a3", "profile=debug", "idle", "cached")
    (npu / "build/ascend910_9391/debug/kernels/cached.o").unlink()
    next(npu.root.glob("build/*/debug/obj/cached/*.o")).unlink()
    npu.scons("soc=a3", "profile=debug", "-k", "-j2", fails=True)
    # This runs a scan, which is no build.
    npu.scons("plan")

    facts = npu.cli("report", "--json").json
    assert facts["configurations"] == ["ascend910_9391/debug"]
    counts = {}
    for row in facts["targets"]:
        counts[row["name"]] = [row["compiled"], row["from_cache"], row["up_to_date"], row["failed"]]
    assert counts == {"slow": [1, 0, 0, 0], "cached": [0, 1, 0, 0], "idle": [0, 0, 1, 0], "broken": [0, 0, 0, 1]}
    assert [(row["path"], row["compiles"]) for row in facts["headers"]] == [(ODD, 2), ("<!--</script>.h", 1)]
    assert all(row["memory"] > 0 for row in facts["targets"] if row["name"] == "slow")

    page = rendered(npu, "build/report.html")
    classes = [attributes.get("class", "").split() for _, attributes in page.elements]
    assert len([names for names in classes if "bar" in names]) == 6
    assert {ODD, "<!--</script>.h"} <= {*page.texts["headers"]} & {*page.texts["graph"]}
    assert {"broken (failed)", "slow", "cached", "idle"} <= {*page.texts["targets"]}
    assert "from cache (50%)" in page.texts["tiles"]
    for _, attributes in page.elements:
        # No name has become an element, and the page loads nothing.
        assert attributes.get("id") != "x"
        assert "src" not in attributes
        assert attributes.get("href", "blob:").startswith("blob:")

    # With times of our own, the critical path and the slots have one right answer.
    file = npu / "build/.state/last-build.json"
    times = {"scan broken": (0, 2), "compile broken": (2, 5), "compile slow": (2, 6), "link slow": (8, 8.5)}
    times |= {"compile cached": (5, 5.5), "link cached": (6, 7)}
    result = json.loads(file.read_text())
    for step in result["steps"]:
        step["start"], step["end"] = map(float, times[f"{step['kind']} {step['target']}"])
    file.write_text(json.dumps(result))
    facts = npu.cli("report", "--json", "-o", "out/r.html").json
    assert [facts["steps"][index]["label"] for index in facts["critical_path"]] == [
        "broken broken.cpp",
        "broken (vec) broken.cpp",
    ]
    spans = [e for e in json.loads((npu / "out/r.trace.json").read_text())["traceEvents"] if e["ph"] == "X"]
    assert sorted((e["ts"] / 1e6, (e["ts"] + e["dur"]) / 1e6) for e in spans) == sorted(times.values())
    assert {span["tid"] for span in spans} == {1, 2}
    for slot in (1, 2):
        spans_in_slot = [span for span in spans if span["tid"] == slot]
        for earlier, later in pairwise(spans_in_slot):
            assert earlier["ts"] + earlier["dur"] <= later["ts"]

    file.write_text("[{}]")
    assert "last-build.json is damaged" in npu.cli("report", fails=True).err


def test_the_report_describes_kernels_and_their_checks(npu):
    npu.kernels(mixed="mix_aic_1_2", unbuilt="aiv_only")
    npu.write("main.cpp", "int main() {}")
    npu.write("check.py", "def check(program):\n    program.run()\n    assert program.name == 'good'\n")
    with (npu / "ascend.yaml").open("a") as manifest:
        manifest.write("programs:\n")
        for name in ("good", "bad"):
            manifest.write(f"  {name}: {{host_sources: main.cpp, check: check.py}}\n")
    npu.scons("-k", "check", "mixed", "good", "bad", fails=True)

    rows = {row["name"]: row for row in npu.cli("report", "--json").json["kernels"]}
    assert {name: row["check"] for name, row in rows.items()} == {
        "mixed": None,
        "unbuilt": None,
        "good": "passed",
        "bad": "failed",
    }
    image_size = (npu / A2 / "kernels/mixed.o").stat().st_size
    stack_size = npu.cli("inspect", "--json", f"{A2}/kernels/mixed.o").json["images"][0]["stack_size"]
    facts = [rows["mixed"][key] for key in ("type", "entries", "image_size", "stack_size")]
    assert facts == ["mix_aic_1_2", 1, image_size, stack_size]
    assert rows["unbuilt"]["image_size"] is None

    page = rendered(npu, "build/report.html")
    assert {"mix_aic_1_2", "unbuilt (not built)", "passed", "failed"} <= {*page.texts["kernels"]}
    assert page.texts["checks"] == ["checks: 1 passed, 1 failed"]
    assert len([node for node in npu.cli("graph", "--json").json["nodes"] if node["kind"] == "group"]) == 1


@pytest.mark.slow
def test_the_report_gives_the_most_on_chip_memory_that_a_check_used(project):
    body = """
        AscendC::GlobalTensor<uint8_t> global;
        global.SetGlobalBuffer(x);
        AscendC::LocalTensor<uint8_t> local(AscendC::TPosition::VECIN, 1024 * x[0], 64);
        AscendC::DataCopy(local, global, 64);
    """
    project.write("k.cpp", kernel_source("k", body))
    project.manifest("kernels: {k: {sources: k.cpp, type: aiv_only, check: check.py}}")
    check = """
        import numpy
        def check(kernel):
            for place in {}:
                kernel.launch("k", 2, numpy.full(64, place, numpy.uint8))
    """
    for places, highest in (([1, 48, 2], 48), ([3], 3)):
        project.write("check.py", check.format(places))
        project.scons("check", "soc=host")
        (row,) = project.cli("report", "--json").json["kernels"]
        assert row["memory"] == [{"memory": "UB", "used": 1024 * highest + 64, "capacity": 192 * 1024}]
    assert "UB 3.1 KiB (2%)" in rendered(project, "build/report.html").texts["kernels"]
