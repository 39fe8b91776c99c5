"""Tell from a container's own framing whether its file ends too soon.

FFmpeg reads a cut file without complaint, and comparing durations misleads: headers leave them
out, estimate them, or count subtitles. Sizes in bytes are exact.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from narravid.errors import Cause, InputError

_EBML_SEGMENT = b"\x18\x53\x80\x67"
_EBML_MEDIA = (_EBML_SEGMENT, b"\x1f\x43\xb6\x75", b"\xa0", b"\xa3")  # And clusters and blocks.
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_TAIL_BYTES = 2**17  # Holds the longest Ogg page or MPEG packet.


def is_cut_short(path: Path) -> bool:
    """Whether the file ends inside its data. False for a format that does not show it."""
    return _check_framing(path) is True


def why_unusable(path: Path) -> InputError:
    """The error for a file from which FFmpeg gets nothing; it says "invalid data" for them all."""
    match _check_framing(path):
        case True:
            return InputError(Cause.TRUNCATED, "the file is incomplete and none of it can be read")
        case False:
            return InputError(Cause.DAMAGED, "no picture in the file can be decoded")
        case _:
            return InputError(Cause.NOT_MEDIA, "the file is not a video")


def _check_framing(path: Path) -> bool | None:
    """Whether the file is cut short, or None if it begins like no known container."""
    with path.open("rb") as file:
        head = file.read(1024)
        for signature, is_cut in _CONTAINERS.items():
            if re.match(signature, head, re.DOTALL):
                return is_cut(file, path.stat().st_size)
    return None


def _read(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(max(position, 0))
    return file.read(count)


def _mp4_is_cut(file: BinaryIO, size: int) -> bool:
    position, has_index = 0, False
    while position + 8 <= size:
        header = _read(file, position, 16)
        length, kind = int.from_bytes(header[:4]), header[4:8]
        if length == 1:
            length = int.from_bytes(header[8:])
        has_index |= kind in (b"moov", b"meta")
        if length < 8:
            break
        position += length
        # Cameras append trailers that are not boxes, so an overrun counts only in the media.
        if position > size and kind in (b"mdat", b"moov", b"moof"):
            return True
    return not has_index


def _matroska_is_cut(file: BinaryIO, size: int) -> bool:
    position = 0
    while position < size:
        header = _read(file, position, 12).ljust(12, b"\xff")
        id_width = 9 - header[0].bit_length()
        if id_width > 4 or header[id_width] == 0:
            return False
        length_width = 9 - header[id_width].bit_length()
        unknown = (1 << 7 * length_width) - 1
        length = int.from_bytes(header[id_width : id_width + length_width]) & unknown
        position += id_width + length_width
        # A live recording leaves lengths open; the walk then goes on inside the element.
        if length != unknown:
            position += length
            if position > size or (header.startswith(_EBML_SEGMENT) and length):
                return position > size and header.startswith(_EBML_MEDIA)
    return False


def _avi_is_cut(file: BinaryIO, size: int) -> bool:
    position = 0
    while (header := _read(file, position, 8)).startswith(b"RIFF"):
        length = int.from_bytes(header[4:], "little")
        if length == 0xFFFFFFFF:  # Written to a pipe.
            return False
        position += 8 + length
    return position > size


def _asf_is_cut(file: BinaryIO, size: int) -> bool:
    _, _, properties = _read(file, 0, 2**16).partition(_ASF_FILE_PROPERTIES)
    return int.from_bytes(properties[24:32], "little") > size


def _flv_is_cut(file: BinaryIO, size: int) -> bool:
    # Each tag is followed by its own length, which its header also states.
    length = int.from_bytes(_read(file, size - 4, 4))
    return int.from_bytes(_read(file, size - length - 3, 3)) + 11 not in (length, length - 4)


def _ogg_is_cut(file: BinaryIO, size: int) -> bool:
    tail = _read(file, size - _TAIL_BYTES, _TAIL_BYTES)
    page = tail[tail.rfind(b"OggS") :].ljust(27, b"\xff")
    body_start = 27 + page[26]
    return len(page) < body_start + sum(page[27:body_start])


def _program_stream_is_cut(file: BinaryIO, size: int) -> bool:
    tail = _read(file, size - _TAIL_BYTES, _TAIL_BYTES)
    headers = list(re.finditer(rb"\x00\x00\x01[\xbd-\xef](..)", tail, re.DOTALL))
    return bool(headers) and headers[-1].end() + int.from_bytes(headers[-1][1]) > len(tail)


def _gif_is_cut(file: BinaryIO, size: int) -> bool:
    return b"\x00;" not in _read(file, size - 64, 64)


def _transport_stream_is_cut(file: BinaryIO, size: int) -> bool:
    # Packets begin with "G" and are 188 bytes long, or 204 with error correction.
    return all(_read(file, size - length, 1) != b"G" for length in (188, 204))


_CONTAINERS: dict[bytes, Callable[[BinaryIO, int], bool]] = {
    rb"\x00...(ftyp|moov|wide|free)|....mdat": _mp4_is_cut,
    rb"\x1a\x45\xdf\xa3": _matroska_is_cut,
    rb"RIFF....AVI ": _avi_is_cut,
    rb"\x30\x26\xb2\x75": _asf_is_cut,
    rb"FLV\x01": _flv_is_cut,
    rb"OggS": _ogg_is_cut,
    rb"GIF8[79]a": _gif_is_cut,
    rb"\x00\x00\x01\xba": _program_stream_is_cut,
    rb"(G.{187}){4}|(.{4}G.{187}){4}": _transport_stream_is_cut,
}
