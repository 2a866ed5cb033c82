"""The disk cache of compiled programs.

An entry is a digest and then a program's image, in a file named by the hash of all that decides
the image. Entries are machine code, so only what nobody else could have written is loaded.
No failure of the disk is an error here: the program is then compiled again.
"""

import contextlib
import hashlib
import os
import re
import secrets
import stat
import warnings
from collections.abc import Iterator
from pathlib import Path

from poolir import _core

MAX_BYTES = 64 << 20
"""Some thousands of kernels. Past this, the entries that were used longest ago are removed."""
_LARGE_SHARE = 0.25
"""An entry that takes more of the cache than this only gets the room that the others leave."""

_DIGEST_BYTES = hashlib.sha256().digest_size
# The folder may hold other files too. An entry that is being written has a second suffix.
_OUR_FILE = re.compile(r"[0-9a-f]{64}\.kernel(\.[0-9a-f]+)?")

_module = os.stat(_core.__file__)
# Some installers give every file the same time, so the size alone would tell releases apart.
_COMPILER = (_core.VERSION, _module.st_size, _module.st_mtime_ns, _core.describe_host())


def entry_name(*request: str) -> str:
    return hashlib.sha256(ascii((_COMPILER, request)).encode()).hexdigest() + ".kernel"


def _folder_path() -> str:
    """Empty if the cache is off."""
    if (chosen := os.environ.get("POOLIR_CACHE_DIR")) is not None:
        return os.path.expanduser(chosen)
    for base in (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")):
        if os.path.isabs(base):
            return os.path.join(base, "poolir")
    return ""


def _is_trusted(descriptor: int) -> bool:
    status = os.fstat(descriptor)
    is_shared = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return status.st_uid in (os.geteuid(), 0) and not is_shared


def _make_private_folders(path: str) -> None:
    """os.makedirs leaves the parents to the umask, which may let others in or shut us out."""
    for folder in (*map(str, reversed(Path(path).parents)), path):
        if not os.path.isdir(folder):
            with contextlib.suppress(FileExistsError):
                os.mkdir(folder, stat.S_IRWXU)
                os.chmod(folder, stat.S_IRWXU)


@contextlib.contextmanager
def _open_folder() -> Iterator[int]:
    """Files are reached through the descriptor, so the folder cannot be swapped once checked."""
    path = _folder_path()
    _make_private_folders(path)
    folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        if not _is_trusted(folder):
            warnings.warn(
                f"poolir keeps no kernels in {path}: others can write there", stacklevel=1
            )
            raise PermissionError(path)
        yield folder
    finally:
        os.close(folder)


def _digest(name: str, image: bytes) -> bytes:
    return hashlib.sha256(name.encode() + image).digest()


def load(name: str) -> bytes | None:
    """Return the image of an entry that is whole."""
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    with (
        contextlib.suppress(OSError),
        _open_folder() as folder,
        open(name, "rb", opener=lambda *_: os.open(name, flags, dir_fd=folder)) as file,
    ):
        digest, image = file.read(_DIGEST_BYTES), file.read(MAX_BYTES)
        if _is_trusted(file.fileno()) and digest == _digest(name, image):
            with contextlib.suppress(OSError):
                os.utime(file.fileno())
            return image
    return None


def store(name: str, image: bytes) -> None:
    """Write an entry under a name of its own and then rename it, so no reader sees a part."""
    if _DIGEST_BYTES + len(image) > MAX_BYTES:
        return
    draft = f"{name}.{secrets.token_hex(8)}"
    with contextlib.suppress(OSError), _open_folder() as folder:
        try:
            created = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder)
            with open(created, "wb") as file:
                os.fchmod(created, os.fstat(created).st_mode | stat.S_IRUSR)  # Whatever the umask.
                file.write(_digest(name, image) + image)
            os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
        except BaseException:
            os.unlink(draft, dir_fd=folder)
            raise
        _trim(folder)


def _trim(folder: int) -> None:
    """Other processes may remove files meanwhile."""
    files = []
    for name in filter(_OUR_FILE.fullmatch, os.listdir(folder)):
        with contextlib.suppress(OSError):
            status = os.lstat(name, dir_fd=folder)
            is_small = status.st_size <= MAX_BYTES * _LARGE_SHARE
            files.append((is_small, status.st_mtime_ns, status.st_size, name))
    kept = 0
    for _, _, size, name in sorted(files, reverse=True):
        if kept + size <= MAX_BYTES:
            kept += size
        else:
            with contextlib.suppress(OSError):
                os.unlink(name, dir_fd=folder)
