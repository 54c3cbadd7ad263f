import gzip
import io
import random
import shutil
import subprocess
import zipfile

import pytest

from vepcal_assets.config.limits import MAX_ROW_BYTES
from vepcal_assets.errors import VepcalError
from vepcal_assets.files import bgzip, streams


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("file", content)
    return packed.getvalue()


PACKERS = {
    "zip": zipped,
    "plain": bytes,
    "gzip": lambda content: gzip.compress(content, 1),
    "bgzip": lambda content: bgzip.pack(content) + bgzip.END,
    "mixed": lambda c: bgzip.pack(c[:100_000]) + gzip.compress(c[100_000:], 1) + bgzip.END,
}
LINES = [b"%d\t" % number + b"x" * (number * 7919 % 400) + b"\n" for number in range(30_000)]
TEXT = b"".join(LINES)


def saved(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    return tmp_path / "file"


def read(path):
    with streams.explained(path), streams.open_bytes(path) as stream:
        return stream.read()


@pytest.mark.parametrize("packing", PACKERS)
@pytest.mark.parametrize("skip", [0, 3, 20_000])
def test_blocks_are_whole_lines_and_lose_nothing(tmp_path, packing, skip):
    path = saved(tmp_path, PACKERS[packing](TEXT + b"unended"))
    *whole, last = map(bytes, streams.line_blocks(path, skip_lines=skip, size=1_000_000))
    assert whole
    assert all(block.endswith(b"\n") for block in whole)
    assert b"".join([*whole, last]) == b"".join(LINES[skip:]) + b"unended"
    assert read(path) == TEXT + b"unended"


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("size", [1, 2, 7, 1000])
def test_no_size_of_block_cuts_a_line_or_its_ending(tmp_path, ending, size):
    lines = [line[:9].rstrip() + ending for line in LINES[:40]]
    blocks = list(map(bytes, streams.line_blocks(saved(tmp_path, b"".join(lines)), skip_lines=2, size=size)))
    assert [line for block in blocks for line in block.splitlines(keepends=True)] == lines[2:]


@pytest.mark.skipif(not shutil.which("bgzip"), reason="needs htslib's bgzip")
def test_htslib_and_vepcal_read_each_others_bgzip(tmp_path):
    content = TEXT + random.Random(0).randbytes(200_000)
    theirs = subprocess.run(["bgzip"], input=content, capture_output=True, check=True).stdout
    assert read(saved(tmp_path, theirs)) == content
    ours = subprocess.run(["bgzip", "-d"], input=PACKERS["bgzip"](content), capture_output=True, check=True)
    assert (ours.stdout, ours.stderr) == (content, b"")


@pytest.mark.parametrize("packing", ["gzip", "bgzip", "zip"])
@pytest.mark.parametrize("seed", range(6))
def test_damage_is_never_read_as_data(tmp_path, packing, seed):
    packed = PACKERS[packing](TEXT)
    at = random.Random(seed).randrange(30, len(packed) - 30)
    for damaged in (packed[:at], packed[:at] + packed[at + 9 :], packed[:-28], packed[:at] + bgzip.END):
        with pytest.raises(VepcalError, match="cut off or corrupt"):
            read(saved(tmp_path, damaged))


@pytest.mark.parametrize("packing", PACKERS)
def test_a_line_may_reach_the_limit_and_not_pass_it(tmp_path, packing):
    def with_line_of(size):
        return saved(tmp_path, PACKERS[packing](b"a\nb\n" + b"x" * size + b"\nc\n"))

    assert len(read(with_line_of(MAX_ROW_BYTES))) == MAX_ROW_BYTES + 7
    with pytest.raises(VepcalError, match="row 3 is over the limit"):
        read(with_line_of(MAX_ROW_BYTES + 1))
    with pytest.raises(VepcalError, match="row 3 is over the limit"):
        list(streams.line_blocks(with_line_of(MAX_ROW_BYTES + 1), size=4 * MAX_ROW_BYTES))


@pytest.mark.parametrize("encoding", ["utf_8", "utf_16", "cp1252"])
def test_an_accent_far_into_a_file_shows_its_encoding(tmp_path, encoding):
    text = TEXT[:500_000].decode() + "\n\N{PLUS-MINUS SIGN}\N{EN DASH}|père\n"
    path = saved(tmp_path, text.encode(encoding))
    assert streams.text_encoding(path) == encoding
    with streams.open_text(path, encoding) as lines:
        assert lines.read() == text


def test_a_watcher_hears_how_far_the_file_has_been_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "file.zip", "w") as archive:
        archive.writestr("file", TEXT)
    shares = []
    token = streams.watcher.set(lambda _path, done, size: shares.append(done / size))
    read(tmp_path / "file.zip")
    streams.watcher.reset(token)
    assert shares == sorted(shares)
    assert shares[0] < 0.1 < 0.99 < shares[-1]
