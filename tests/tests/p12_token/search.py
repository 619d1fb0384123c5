"""search.py TEXT PID...: names each place of a run's files and processes that holds TEXT. It needs root."""

import contextlib
import os
import pathlib
import re
import sys
from collections.abc import Iterator

PAGE = os.sysconf("SC_PAGE_SIZE")
MAPPING = re.compile(r"^([0-9a-f]+)-([0-9a-f]+) rw.*?^Rss: +(\d+)", re.MULTILINE | re.DOTALL)


def memory(pid: str) -> Iterator[bytes]:
    """Each stretch of writable pages that is present. The CLIs reserve far more than could be read."""
    process = pathlib.Path("/proc", pid)
    with open(process / "mem", "rb", buffering=0) as mem, open(process / "pagemap", "rb", buffering=0) as pagemap:
        for start, end, resident in MAPPING.findall((process / "smaps").read_text()):
            first, pages = int(start, 16) // PAGE, (int(end, 16) - int(start, 16)) // PAGE
            flags = os.pread(pagemap.fileno(), pages * 8, first * 8)[7::8] if int(resident) else b""
            for stretch in re.finditer(rb"[\x80-\xff]+", flags):
                with contextlib.suppress(OSError):
                    yield os.pread(mem.fileno(), len(stretch[0]) * PAGE, (first + stretch.start()) * PAGE)


def files(paths: Iterator[pathlib.Path]) -> Iterator[bytes]:
    """The content of each that is a regular file, and not a whole program."""
    for path in paths:
        with contextlib.suppress(OSError):
            if path.is_file() and path.stat().st_size < 50_000_000:
                yield path.read_bytes()


def main(text: str, *pids: str) -> None:
    """Prints the places, a line each."""
    places = [("files", files(pathlib.Path("/var/lib/aumos/slots").rglob("*")))]
    for pid in pids:
        process = pathlib.Path("/proc", pid)
        places.append(("environment", files(process / name for name in ["environ", "cmdline"])))
        places.append(("descriptors", files((process / "fd").glob("*"))))
        places.append(("memory", memory(pid)))
    for place, contents in places:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if any(text.encode() in content for content in contents):
                print(place)


main(*sys.argv[1:])
