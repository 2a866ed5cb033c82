"""Writing output files so that a failure leaves the old ones as they were."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from None


def write_all(contents: Mapping[Path, bytes | memoryview]) -> None:
    """Write each file beside its place, and move them there once all are whole."""
    with contextlib.ExitStack() as cleanup:
        moves = []
        for path, data in contents.items():
            with _writing(path):
                if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
                    path.write_bytes(data)  # A device or a pipe takes it, and the rest refuse.
                    continue
                place = Path(os.path.realpath(path))
                partial = place.with_name(f".poolir-{secrets.token_hex(8)}")
                with partial.open("xb") as file:
                    cleanup.callback(partial.unlink, missing_ok=True)
                    file.write(data)
                if place.exists():
                    shutil.copymode(place, partial)
                moves.append((path, partial, place))
        for path, partial, place in moves:
            with _writing(path):
                partial.replace(place)
