"""The limit on what a command prints."""

import io

import pytest

from scons_ascend.engine.captured_output import read_within_limit

MIB = 1 << 20


@pytest.mark.parametrize("size", [0, 5, MIB, MIB + 1, 2 * MIB])
def test_output_within_the_limit_is_whole_even_where_a_block_ends_inside_a_character(size):
    text = ("a" + "é" * (size // 2))[: size // 2] + "z" * min(size, 1)
    assert read_within_limit(io.BytesIO(text.encode())) == text


def test_the_middle_of_longer_output_is_left_out():
    text = read_within_limit(io.BytesIO(b"a" * MIB + b"b" * (3 * MIB + 7) + b"c" * MIB))
    assert text == "a" * MIB + "\nascend: 3,145,735 bytes of this output are left out here\n" + "c" * MIB
