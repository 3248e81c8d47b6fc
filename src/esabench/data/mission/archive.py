"""A mission's files, in a folder or in a zip that is never unpacked."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import BinaryIO

import inflate64

from esabench.data.formats.containers import refusing, table_suffix
from esabench.data.formats.kaggle import TRAIN, KaggleFolder
from esabench.data.formats.reading import AS_IT_COMES, Reading
from esabench.data.mission.single_file import SingleFile
from esabench.errors import EsabenchError, listing, require
from esabench.files import checksum

# ESA-AD has under 1,000 members in an archive, and its longest channel unpacks to under 0.3 GB.
MAX_MEMBERS = 100_000
MAX_MEMBER_BYTES = 8 * 2**30
MAX_TOTAL_BYTES = 200 * 2**30

_DEFLATE64 = 9
_ANCHOR = "channels.csv"
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, RuntimeError, OverflowError, OSError)


class MissionFolder:
    """The files beside and below a `channels.csv`.

    Members are looked up in a listing, so no name from a table ever becomes a path.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        anchors: list[str] = []
        for pattern in ("*", "*/*", "*/*/*"):
            anchors += [file.relative_to(path).as_posix() for file in path.glob(pattern + ".[cC][sS][vV]")]
            if _ANCHOR in (PurePosixPath(name).name.lower() for name in anchors):
                break
        self._root = path / _root(anchors, path)
        files = [*self._root.glob("*"), *self._root.glob("*/*"), *self._root.glob("telemetry/*/**/*")]
        self._stats = {file.relative_to(self._root).as_posix(): file.stat() for file in files if file.is_file()}
        self.sizes = {member: stat.st_size for member, stat in self._stats.items()}

    def describe(self, member: str) -> str:
        return str(self._root / member)

    def read(self, member: str) -> bytes:
        _check_size(self.sizes[member], self.describe(member))
        file = self._root / member
        content = file.read_bytes()
        # What is built from it is stored under the fingerprint taken before.
        is_unchanged = file.stat().st_mtime_ns == self._stats[member].st_mtime_ns
        require(is_unchanged, f"{file} changed while the mission was in use; run the command again.")
        return content

    def signature(self, member: str) -> object:
        """Return something that changes with the member's content."""
        file = self._root / member
        if file.suffix != ".zip" or not zipfile.is_zipfile(file):
            return checksum(file)
        with file.open("rb") as stream, _open_zip(stream, str(file)) as archive:
            return [(info.file_size, info.CRC) for info in archive.infolist()]


class Archive:
    """The files beside and below a `channels.csv` in a zip file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as stream, _open_zip(stream, str(path)) as archive:
            members = {info.filename.replace("\\", "/"): info for info in archive.infolist() if not info.is_dir()}
        root = _root(list(members), path)
        self._members = {name.removeprefix(root): info for name, info in members.items() if name.startswith(root)}
        self.sizes = {name: info.file_size for name, info in self._members.items()}

    def describe(self, member: str) -> str:
        return f"{self.path}/{member}"

    def read(self, member: str) -> bytes:
        with self.path.open("rb") as stream, _open_zip(stream, self.describe(member)) as archive:
            return _extract(archive, stream, self._members[member])

    def signature(self, member: str) -> object:
        return [self.sizes[member], self._members[member].CRC]


Source = MissionFolder | Archive | KaggleFolder | SingleFile


def open_source(path: Path, reading: Reading = AS_IT_COMES) -> Source:
    require(path.exists(), f"{path} does not exist; give a mission's file, folder or zip.")
    if path.is_file() and table_suffix(path.name):
        _check_size(path.stat().st_size, str(path))
        return SingleFile(path, reading)
    if (path / TRAIN).is_file() and not (path / _ANCHOR).exists():
        return KaggleFolder(path)
    return MissionFolder(path) if path.is_dir() else Archive(path)


def unzip_only_member(content: bytes, name: str) -> bytes:
    """Return the content of the one file in a zip."""
    stream = io.BytesIO(content)
    with _open_zip(stream, name) as archive:
        members = [info for info in archive.infolist() if not info.is_dir() and "__MACOSX" not in info.filename]
        require(len(members) == 1, f"{name} holds {len(members)} files; it must hold one pickled DataFrame.")
        return _extract(archive, stream, members[0])


def _root(names: list[str], path: Path) -> str:
    """Return the folder of the shallowest channels.csv, as a prefix of the names."""
    anchors = [name for name in names if PurePosixPath(name).name.lower() == _ANCHOR]
    require(anchors, f"{path} holds no {_ANCHOR}, so it is not a mission; see docs/data.md.")
    depth = min(name.count("/") for name in anchors)
    roots = sorted(name[: -len(_ANCHOR)] for name in anchors if name.count("/") == depth)
    require(len(roots) == 1, f"{path} holds several missions ({listing(roots, 3)}); name one of them.")
    return roots[0]


def _check_size(size: int, name: str) -> None:
    if size > MAX_MEMBER_BYTES:
        raise EsabenchError(
            f"{name} takes {size / 2**30:.1f} GiB, over the limit of {MAX_MEMBER_BYTES / 2**30:g} GiB "
            "for one file; give each channel a file of its own."
        )


@contextmanager
def _open_zip(stream: BinaryIO, name: str) -> Iterator[zipfile.ZipFile]:
    with refusing(f"{name} is damaged or not a zip", "download or copy it again", *_DAMAGE):
        archive = zipfile.ZipFile(stream)  # The stream stays the caller's to close.
        members = archive.infolist()
        require(
            len(members) <= MAX_MEMBERS and sum(info.file_size for info in members) <= MAX_TOTAL_BYTES,
            f"{name} is over the limit of {MAX_MEMBERS:,} members or {MAX_TOTAL_BYTES / 2**30:g} GiB "
            "unpacked; check that it is a mission's archive.",
        )
        for info in members:
            _check_size(info.file_size, f"{name}: {info.filename!r}")
        yield archive


def _extract(archive: zipfile.ZipFile, stream: BinaryIO, info: zipfile.ZipInfo) -> bytes:
    """Return a member's content, but never much more of it than the member declares."""
    is_encrypted = info.flag_bits & 1
    if info.compress_type not in (_DEFLATE64, zipfile.ZIP_DEFLATED) or is_encrypted:
        with archive.open(info) as member:
            return member.read(info.file_size + 1)
    # zipfile cannot read Deflate64, and inflates the rest through buffers that cost a copy of the member.
    stream.seek(info.header_offset + 26)
    name_length, extra_length = struct.unpack("<HH", stream.read(4))
    stream.seek(name_length + extra_length, io.SEEK_CUR)
    packed = stream.read(min(info.compress_size, 2 * info.file_size + 1024))
    if info.compress_type == _DEFLATE64:
        content = _inflate64(packed, info.file_size)
    else:
        content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, info.file_size + 1)
    if len(content) != info.file_size or zlib.crc32(content) != info.CRC:
        raise zipfile.BadZipFile("wrong checksum")
    return content


def _inflate64(packed: bytes, size: int) -> bytes:
    """Inflate in small steps, so that a member cannot grow far past the size that it declares."""
    inflater = inflate64.Inflater()
    content = io.BytesIO()
    step = 1 << 13
    for offset in range(0, len(packed), step):
        content.write(inflater.inflate(packed[offset : offset + step]))
        if content.tell() > size:
            break
    return content.getvalue()
