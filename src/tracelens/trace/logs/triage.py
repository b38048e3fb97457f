"""Whether a file that no reader takes may be a log all the same."""

import re
from collections.abc import Iterator
from pathlib import Path

from tracelens.errors import LogError
from tracelens.lazy_regex import lazy_regex
from tracelens.trace.logs.neighbours import logs_in
from tracelens.trace.logs.source import Source

_COMPRESSED = (".gz", ".zst", ".bz2", ".xz")
_LOG_SUFFIXES = (".jsonl", ".ndjson", ".traj", ".eval", ".pb", ".binpb", ".otlp", ".har")
_JSON_SUFFIXES = (".json", "")
_TEXT_SUFFIXES = (".log", ".txt", ".out", ".yaml", ".yml", ".xml")
_ARCHIVES = (".zip", ".tar", ".tgz")
_OPENS_JSON = lazy_regex(rb'\s*(\{\s*("|\}|$)|\[\s*([\[{"\]]|$))')
HOLDS_NOTHING = lazy_regex(rb"\s*(\[\s*\]|\{\s*\}|null)?\s*")
_LOG_FIELD = lazy_regex(
    rb"""(?ix) ["'] (?:
      (tool|tool_?(name|call|call_?id|use|use_?id|input|result)|function_?call|call_?id|arguments|span_?id|observation|action
        |speaker|sender) ["'] \s* : (?! \s* (\d|true|false) )
    | (messages|(tool_?|function_?)?calls|tool_?(use|result)s|events|spans|resource_?spans|observations|actions
        |traj(ectory)?|history|conversations?|transcript|simulations|turns|choices|parts) ["'] \s* : \s* [\[{]
    | (role|author|from) ["'] \s* : \s* ["'] (user|human|assistant|ai|agent|model|system|developer|tool|function) ["'] )
    """
)
# Under whatever other names, a call has arguments and something that came back.
_ARGUMENTS = lazy_regex(rb'(?i)"(args|kwargs|inputs?|params|parameters)"\s*:\s*[{\[]')
_RESULT = lazy_regex(rb'(?i)"(result|outputs?|response|returned)"\s*:')
_JSON_TEXT = lazy_regex(rb'"(?:[^"\\]|\\.)*+"')
_PACKED_LOG = lazy_regex(rb"\w\.(jsonl|ndjson|traj)")
_WRITTEN_ACTION = lazy_regex(
    rb"(?im)<(tool_call|tool_use|function_calls|invoke )|^\W*(action input|observation|tool calls?|tool message)\W*[:=]"
    rb"|^[\s-]*(role|tool_calls):\s|\b(AI|Tool)Message\(|\bToolCallPart\("
)
_COMPLAINT = lazy_regex(
    rb"""(?ix) \A.{0,200}? ( \w*(error|exception)\b | \b(fatal|failed|traceback|killed|panic|unauthori[sz]ed|forbidden
    |invalid|overloaded|quota|credit\ balance|(usage|spend\w*)\ limit|limit\ reached|denied|refused|expired
    |timed\ out|not\ found|not\ logged\ in|rate\ limit|segmentation\ fault)\b )"""
)
_ERROR_BODY = lazy_regex(
    rb'(?i)"(error|errors|exception|detail)"\s*:\s*(?!null|false|\[\s*\]|""|[\d.]+[,}\s])\S|"error"[,}]'
    rb'|"(status_?)?(code|status)"\s*:\s*[45]\d\d\b|\A\s*\{\s*"message"\s*:\s*"[^"]*"\s*\}'
)
# What tracelens itself and the harnesses keep beside their logs.
_OUR_OWN = lazy_regex(rb'\s*\{\s*"tracelens_(?!trace)')
_BESIDE_A_LOG = lazy_regex(r"(?i)std_?err|^sessions-index\.json$|\.meta\.json$")
_NOTES = lazy_regex(r"(?i)(readme|notes?|todo|licen[sc]e|changelog|requirements|prompt)(\.txt)?")


def may_be_a_log(path: Path) -> bool:
    """Whether a file that no reader took may still be a log, so that skipping it could hide a run.

    That is true of a file that is empty, is cut, holds only an error message, or has a shape that we do not read. It is
    not true of settings, notes, source code, tables and pictures.
    """
    suffix = Path(path.stem if path.suffix in _COMPRESSED else path.name).suffix.lower()
    if _BESIDE_A_LOG.search(path.name) or _NOTES.fullmatch(path.name):
        return False
    if not re.fullmatch(r"\.[a-z]+\d?", suffix):  # the `.1` of a rotated log, or the end of a time in its name
        suffix = ""
    if suffix not in (*_LOG_SUFFIXES, *_JSON_SUFFIXES, *_TEXT_SUFFIXES, *_ARCHIVES):
        return False
    try:
        opening = _opening_of(Source(path))
    except (OSError, LogError):
        return True
    if _OUR_OWN.match(opening):
        return False
    if suffix in _LOG_SUFFIXES:
        return True
    if suffix in _ARCHIVES:
        return bool(_PACKED_LOG.search(opening))
    if HOLDS_NOTHING.fullmatch(opening):
        return suffix in (".json", ".log", ".out") or _is_named_like_a_log(path)
    if _OPENS_JSON.match(opening):
        has_calls = _LOG_FIELD.search(opening) or (_ARGUMENTS.search(opening) and _RESULT.search(opening))
        return bool(has_calls or _ERROR_BODY.search(opening[:1000])) or _is_cut(opening)
    if suffix == ".json":  # settings may open with a comment
        return not opening.lstrip().startswith((b"//", b"/*", b"[", b"{"))
    if suffix in (".yaml", ".yml", ".xml"):
        return bool(_WRITTEN_ACTION.search(opening))
    if b"\0" in opening:
        return False
    if _WRITTEN_ACTION.search(opening) or _LOG_FIELD.search(opening) or _COMPLAINT.match(opening.lstrip()):
        return True
    return len(opening) < 2000 and _is_named_like_a_log(path)  # a complaint in words that we do not know


def _opening_of(file: Source) -> bytes:
    blocks = file.blocks()
    return next(blocks, b"") + next(blocks, b"")


def _is_cut(opening: bytes) -> bool:
    """Whether JSON stops early. It counts brackets, since settings with a comment would not parse either."""
    bare = _JSON_TEXT.sub(b"", opening) if len(opening) < 2**20 else b""
    return bare.count(b"{") + bare.count(b"[") > bare.count(b"}") + bare.count(b"]")


def _is_named_like_a_log(path: Path) -> bool:
    """Whether a log beside it has its name but for the numbers, as run-1.txt has that of run-2.txt."""
    return _series(path.name) in logs_in(path.parent.resolve(), _series_of_a_log, path.suffix)


def _series(name: str) -> str:
    return re.sub(r"[0-9a-f]*\d[0-9a-f]*", "0", name)


def _series_of_a_log(file: Source) -> Iterator[str]:
    if _OPENS_JSON.match(opening := _opening_of(file)) and _LOG_FIELD.search(opening):
        yield _series(file.path.name)


def is_only_a_complaint(opening: bytes) -> bool:
    return len(opening) < 2000 and bool(_COMPLAINT.match(opening.lstrip())) and not _LOG_FIELD.search(opening)
