import re
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pierwatch.firmware.pwnode import VERSION
from pierwatch.firmware.pwnode.link import frames
from pierwatch.host_tools.link.packing import pack_counts, unpack_counts

FRAME = st.tuples(st.integers(0, 255), st.integers(0, 65535), st.binary(max_size=150))


@given(st.lists(st.tuples(st.binary(max_size=400), FRAME), max_size=6), st.integers(1, 300))
def test_frames_are_found_among_noise_however_the_stream_is_cut(parts, cut):
    sent = b"".join(noise + frames.encode(*frame) for noise, frame in parts)
    decoder = frames.Decoder(256)
    found = [frame for at in range(0, len(sent), cut) for frame in decoder.feed(sent[at : at + cut])]
    assert found == [frame for _, frame in parts]


@given(FRAME)
def test_a_frame_is_safe_on_a_console(frame):
    line = frames.encode(*frame)
    assert re.fullmatch(rb"[!-~]+\n", line)
    assert frames.Decoder(256).feed(line.replace(b"\n", b"\r\n")) == [frame]


def test_no_flipped_bit_gives_another_frame():
    frame = (3, 77, bytes(range(41)))
    line = frames.encode(*frame)
    for bit in range(8 * len(line)):
        damaged = bytearray(line)
        damaged[bit // 8] ^= 1 << bit % 8
        assert frames.Decoder(256).feed(bytes(damaged)) in ([], [frame])


@given(st.integers(64, 4096))
def test_payload_room_is_the_most_that_fits(line_bytes):
    room = frames.payload_room(line_bytes)
    assert frames.Decoder(line_bytes).feed(frames.encode(1, 1, bytes(room)))
    assert len(frames.encode(1, 1, bytes(room))) <= line_bytes < len(frames.encode(1, 1, bytes(room + 1)))


@given(st.lists(st.tuples(*[st.integers(-(1 << 19), (1 << 19) - 1)] * 4), min_size=1))
def test_samples_survive_packing(samples):
    assert unpack_counts(pack_counts(np.array(samples, np.int32))).tolist() == list(map(list, samples))


def test_the_documented_example_is_what_the_codec_gives():
    page = (Path(__file__).parents[2] / "docs/protocol.md").read_text()
    block = bytes([7, 0, 0, 0, 0, 0]) + pack_counts(np.array([[1, -1, -524288, 524287]], np.int32))
    for frame in [(1, 1), (2, 2, b"\7"), (0x82, 2), (3, 3, block)]:
        assert frames.encode(*frame).decode().strip() in page


def test_the_firmware_reports_the_version_of_its_release():
    assert f'version = "{VERSION}"' in (Path(__file__).parents[2] / "pyproject.toml").read_text()
