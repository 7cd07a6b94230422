import pytest

from catlr.io.decoding import decode_text


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        *((name, ("Bär", "猫")) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le")),
        ("cp1250", ("kočka", "pes")),
        ("cp1251", ("кот", "собака")),
        ("cp1252", ("Bär", "Möwe")),
        ("cp1253", ("γάτα", "σκύλος")),
        ("cp932", ("ねこ", "いぬ")),
    ],
)
def test_table_is_decoded(encoding, names):
    text = "file;label\r\n" + "".join(f"{n}.jpg;{names[n % 2]}\r\n" for n in range(20))
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_only_non_ascii_character_may_be_at_the_end_of_a_long_file(encoding):
    text = "1.jpg,cat\n" * 50_000 + "2.jpg,Bär\n"
    assert decode_text(text.encode(encoding)) == text


def test_empty_and_binary_files_raise_no_error():
    assert decode_text(b"") == ""
    assert "\N{REPLACEMENT CHARACTER}" in decode_text(bytes(range(256)))
