"""Changing values in a game.toml, while its comments stay with what they describe."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from bot.envs.profile_format import ProfileFile

# The keys that lead to a value, and the new value. None removes it; an index past a list's end appends.
Change = tuple[Sequence[str | int], Any]

_ORDER = list(ProfileFile.model_fields)
_TABLES_OF_TABLES = ("actions", "readers", "screens")
_HEADER = re.compile(r"\s*\[\[?\s*([A-Za-z_]+)[^\[\]]*\]\]?\s*(#.*)?$")
_MARK = re.compile(r" #@(\d+)@$")


def edit_toml(text: str, changes: Iterable[Change], first_screen: str | None = None) -> str:
    """`first_screen` is moved ahead of the other screens, so that it is tried before them."""
    marked, preambles = _lift_preambles(text)
    ranks = [_rank(line) for line in marked.split("\n") if _HEADER.match(line)]
    for path, value in changes:
        document = tomlkit.parse(marked)
        _apply(document, list(path), value)
        marked = tomlkit.dumps(document)
    return _lay_out(marked, preambles, ranks == sorted(ranks), first_screen)


def _lift_preambles(text: str) -> tuple[str, list[list[str]]]:
    """To tomlkit, the comments above a table are the end of the one before, and would be deleted with it."""
    lines: list[str] = []
    preambles: list[list[str]] = []
    for line in text.split("\n"):
        if _HEADER.match(line):
            start = len(lines)
            while start and lines[start - 1].strip()[:1] in ("", "#"):
                start -= 1
            while start < len(lines) and lines[start].strip() and not all(map(str.strip, lines[start:])):
                start += 1  # those before the first blank line do end the table before
            preambles.append(lines[start:])
            lines[start:] = []
            line += f" #@{len(preambles) - 1}@"
        lines.append(line)
    return "\n".join(lines) + "\n", preambles


def _lay_out(marked: str, preambles: list[list[str]], in_order: bool, first_screen: str | None) -> str:
    sections: list[tuple[int, list[str]]] = [(-1, [])]
    for line in marked.split("\n"):
        if _HEADER.match(line):
            mark = _MARK.search(line)
            sections.append((_rank(line), list(preambles[int(mark[1])]) if mark else []))
        sections[-1][1].append(_MARK.sub("", line))
    screens = [index for index, (rank, _) in enumerate(sections) if rank == _ORDER.index("screens")]
    for index in screens[1:]:
        if list(tomllib.loads("\n".join(sections[index][1]))["screens"]) == [first_screen]:
            sections.insert(screens[0], sections.pop(index))
    if in_order:
        sections.sort(key=lambda section: section[0])
    return "\n\n".join(filter(None, ("\n".join(lines).strip("\n") for _, lines in sections))) + "\n"


def _rank(header: str) -> int:
    name = re.findall(r"\w+", header)[0]
    return _ORDER.index(name) if name in _ORDER else len(_ORDER)


def _apply(parent: Any, path: list[str | int], value: Any) -> None:
    for depth, key in enumerate(path):
        exists = key < len(parent) if isinstance(key, int) else key in parent
        if exists and depth + 1 < len(path):
            if value is None and depth + 2 == len(path) and depth == 0 and _holds_only(parent[key], path[-1]):
                del parent[key]
                return
            parent = parent[key]
            continue
        if value is None:
            if exists:
                del parent[key]
            return
        for inner in reversed(path[depth + 1 :]):
            value = [value] if isinstance(inner, int) else {inner: value}
        inline = isinstance(parent, InlineTable | tomlkit.items.Array)
        item = _inline(value) if inline else _styled(path[: depth + 1], value)
        if isinstance(key, int) and not exists:
            parent.append(item)
        else:
            parent[key] = item
        return


def _holds_only(table: Any, key: str | int) -> bool:
    return len(table) == 1 and (key == 0 if isinstance(table, list) else key in table)


def _styled(path: list[str | int], value: Any) -> Any:
    if path == ["reward"] and isinstance(value, list):
        terms = tomlkit.aot()
        for term in value:
            terms.append(_styled([*path, 0], term))
        return terms
    is_table = len(path) == 1 or (len(path) == 2 and path[0] in (*_TABLES_OF_TABLES, "reward")) or path[-1] == "samples"
    if not (is_table and isinstance(value, dict)):
        return _inline(value)
    table = tomlkit.table(is_super_table=len(path) == 1 and path[0] in _TABLES_OF_TABLES)
    for key, inner in value.items():
        table[key] = _styled([*path, key], inner)
    return table


def _inline(value: Any) -> Any:
    return tomlkit.value(_inline_text(value)) if isinstance(value, dict | list | tuple) else value


def _inline_text(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(key).as_string()} = {_inline_text(inner)}" for key, inner in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline_text, value))}]"
    return tomlkit.item(value).as_string()
