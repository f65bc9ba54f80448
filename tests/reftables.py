"""Writes reftables, for machines whose git is too old to."""

import os
import zlib

SYMBOLIC, COMMIT = 3, 1


def number(value):
    encoded = [value & 0x7F]
    while value := value >> 7:
        value -= 1
        encoded.insert(0, value & 0x7F | 0x80)
    return bytes(encoded)


def string(text):
    return number(len(text.encode())) + text.encode()


def block(records, offset):
    """`records` are keys, each with the type of its value and that value."""
    body, previous = b"", b""
    for key, value_type, value in sorted(records):
        shared = len(os.path.commonprefix([previous, key]))  # noqa: RUF071
        body += number(shared) + number((len(key) - shared) << 3 | value_type) + key[shared:] + value
        previous = key
    body += (offset + 4).to_bytes(3, "big") + (1).to_bytes(2, "big")
    return (offset + 4 + len(body)).to_bytes(3, "big"), body


def add_table(git_dir, refs, logs=()):
    """`refs` maps names to another ref, or to None for a commit. `logs` are refs, each with a time and a message."""
    folder = git_dir / "reftable"
    folder.mkdir(exist_ok=True)
    index = len(list(folder.glob("*.ref"))) + 1
    header = b"REFT\1" + (4096).to_bytes(3, "big") + index.to_bytes(8, "big") * 2
    records = []
    for name, target in refs.items():
        if target:
            records.append((name.encode(), SYMBOLIC, b"\0" + string(target)))
        else:
            records.append((name.encode(), COMMIT, b"\0" + b"\7" * 20))
    table = header + b"r" + b"".join(block(records, len(header)))
    log_position = len(table) if logs else 0
    for ref, second, message in sorted(logs):
        key = ref.encode() + b"\0" + (2**64 - 1 - index).to_bytes(8, "big")
        value = b"\7" * 40 + string("Test") + string("test@example.com") + number(second) + b"\0\0" + string(message)
        length, body = block([(key, 1, value)], 0)
        table += b"g" + length + zlib.compress(body)
    footer = header + bytes(24) + log_position.to_bytes(8, "big") + bytes(8)
    path = folder / f"{index:012x}.ref"
    path.write_bytes(table + footer + zlib.crc32(footer).to_bytes(4, "big"))
    with (folder / "tables.list").open("a") as listing:
        print(path.name, file=listing)
    (git_dir / "HEAD").write_text("ref: refs/heads/.invalid\n")
    return path
