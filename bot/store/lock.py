"""Keeping a folder to one writer."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.core.errors import UserError


@contextmanager
def lock_folder(folder: Path, name: str) -> Iterator[None]:
    """The lock is the operating system's, so it dies with its holder."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / name, timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(f"{folder} is in use by another screenbot. Stop that one, or choose another folder.") from None
    try:
        yield
    finally:
        lock.release()
