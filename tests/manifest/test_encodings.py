"""A YAML file holds the same values however an editor saved it."""

import codecs
import random
import string
from typing import NamedTuple

import pytest

from scons_ascend.errors import AscendError
from scons_ascend.manifest.yaml_tree import read_yaml

PLAIN = ("a", "add.cpp", "910_93", "-O2", "coding: gbk", "charset=utf-16", "a~b^c|d")
CHINESE = ("加", "加法算子", "公共 头文件", "注意：无", "矩阵乘法，半精度", "目录", "一", "饕餮", "①℃→", "模型")
ACCENTED = ("é", "café", "Größe", "naïve façade", "µs", "± 5°", "«ÀÉÎ»", "©®", "Ã©", "“quoted” – so", "½×¾")
EMOJI = ("🙂", "ok ✅", "🚀🚀🚀🚀", "👩‍💻", "─┬─┴─", "Привет")
TRADITIONAL = ("昇腾", "錯誤", "測試說明", "標頭檔")
ANY = PLAIN + CHINESE + ACCENTED + EMOJI + TRADITIONAL


class Form(NamedTuple):
    """One way to save a file."""

    encoding: str
    bom: bytes = b""
    values: tuple = ANY
    comments: tuple = ANY
    #: The encoding of the comments, if another editor wrote them.
    comment_encoding: str = ""


FORMS = {
    "UTF-8": Form("utf-8"),
    "UTF-8, accents alone": Form("utf-8", values=ACCENTED, comments=ACCENTED),
    "UTF-8 with BOM": Form("utf-8", codecs.BOM_UTF8),
    "UTF-16 LE": Form("utf-16-le"),
    "UTF-16 BE": Form("utf-16-be"),
    "UTF-16 LE with BOM": Form("utf-16-le", codecs.BOM_UTF16_LE),
    "UTF-16 BE with BOM": Form("utf-16-be", codecs.BOM_UTF16_BE),
    "UTF-32 LE": Form("utf-32-le"),
    "UTF-32 BE": Form("utf-32-be"),
    "UTF-32 LE with BOM": Form("utf-32-le", codecs.BOM_UTF32_LE),
    "UTF-32 BE with BOM": Form("utf-32-be", codecs.BOM_UTF32_BE),
    "GB 2312": Form("gb2312", values=PLAIN + CHINESE, comments=PLAIN + CHINESE),
    "Windows-1252 comments": Form("utf-8", values=PLAIN, comments=ACCENTED, comment_encoding="cp1252"),
    "GBK comments": Form("utf-8", values=PLAIN, comments=CHINESE + TRADITIONAL, comment_encoding="gbk"),
    "UTF-8 with Windows-1252 comments": Form("utf-8", comments=ACCENTED, comment_encoding="cp1252"),
    "UTF-8 with GBK comments": Form("utf-8", comments=CHINESE + TRADITIONAL, comment_encoding="gbk"),
    "BOM and GBK comments": Form("utf-8", codecs.BOM_UTF8, comments=CHINESE, comment_encoding="gbk"),
}


def saved_manifest(form, rng):
    """Return the bytes of a file, and the mapping that they hold."""
    newline = rng.choice(("\n", "\r\n", "\r")).encode(form.encoding)
    values = {}
    lines = []
    for number in range(rng.choice((0, 1, 1, 2, 3, 8, 40, 200))):
        line = b""
        if rng.random() < 0.7:
            value = rng.choice(form.values)
            values[f"k{number}"] = value
            line += f"k{number}: '{value}' ".encode(form.encoding)
        if rng.random() < 0.4:
            comment = rng.choice(("#", "# ")) + rng.choice(form.comments)
            line += comment.encode(form.comment_encoding or form.encoding)
        lines.append(line)
    ending = rng.choice((b"", newline, newline, newline + "\x1a".encode(form.encoding)))
    return form.bom + newline.join(lines) + ending, values


def values_in(data, tmp_path):
    file = tmp_path / "ascend.yaml"
    file.write_bytes(data)
    entries = read_yaml(str(file)).value or {}
    return {key: node.value for key, (_, node) in entries.items()}


def is_valid(data, encoding):
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True


def is_ambiguous(data, form):
    """Tell whether the bytes happen to be valid in an encoding that goes before their own."""
    if form.encoding == "gb2312":
        return not data.isascii() and is_valid(data, "utf-8")
    has_utf8_values = form.comment_encoding and form.values != PLAIN
    return has_utf8_values and not is_valid(data, "utf-8") and is_valid(data, "gb2312")


@pytest.mark.parametrize("name", FORMS)
def test_random_files_keep_their_values(name, tmp_path):
    rng = random.Random(name)
    checked = 0
    for _ in range(60):
        data, values = saved_manifest(FORMS[name], rng)
        if not is_ambiguous(data, FORMS[name]):
            assert values_in(data, tmp_path) == values, data
            checked += 1
    assert checked >= 50


@pytest.mark.parametrize("value", ["µs", "©®", "é", "±°"])
def test_utf8_that_is_also_valid_gb2312_is_read_as_utf8(value, tmp_path):
    assert is_valid(value.encode(), "gb2312")
    for start in ("", "\n", " ", "---\n", "%YAML 1.1\n---\n", "&a\n", "!!map\n", "# coding: gb2312\n"):
        assert values_in(f"{start}k: {value}".encode(), tmp_path) == {"k": value}
    for first in string.ascii_letters + string.digits + "$()+./;<=\\^_~?:-é":
        assert values_in(f"{first}k: {value}".encode(), tmp_path) == {f"{first}k": value}


@pytest.mark.parametrize("value", ["a", "一", "Привет"])
def test_utf16_whose_bytes_are_all_ascii_is_read_as_utf16(value, tmp_path):
    data = f"k: {value}".encode("utf-16-le")
    assert data.isascii()
    assert values_in(data, tmp_path) == {"k": value}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("text", ["", "\n", "#", "{}", "\x1a"])
def test_a_file_with_nothing_in_it_is_empty(text, encoding, tmp_path):
    assert values_in(text.encode(encoding), tmp_path) == {}


@pytest.mark.parametrize(("value", "encoding"), [("café", "cp1252"), ("naïve", "cp1252"), ("錯誤", "gbk")])
@pytest.mark.parametrize("ending", ["", "\n"])
def test_a_value_in_another_encoding_is_refused_with_its_line(value, encoding, ending, tmp_path):
    with pytest.raises(AscendError, match="this value is not UTF-8") as caught:
        values_in(f"a: b\nk: {value}{ending}".encode(encoding), tmp_path)
    assert caught.value.at.line == 2
