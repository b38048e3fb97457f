"""Files that no reader takes: whether one may be a log all the same, and what to tell its owner."""

import re
from pathlib import Path

from tracelens.errors import LogError
from tracelens.trace.source import Source

_COMPRESSED = (".gz", ".zst", ".bz2", ".xz")
_LOG_SUFFIXES = (".jsonl", ".ndjson", ".traj", ".eval", ".pb", ".binpb", ".otlp", ".har")
_JSON_SUFFIXES = (".json", "")
_TEXT_SUFFIXES = (".log", ".txt", ".out", ".yaml", ".yml", ".xml")
_OPENS_JSON = re.compile(rb'\s*(\{\s*("|\}|$)|\[\s*([\[{"\]]|$))')
_HOLDS_NOTHING = re.compile(rb"\s*(\[\s*\]|\{\s*\}|null)?\s*")
_LOG_FIELD = re.compile(
    rb"""(?ix) ["'] (role|messages|calls|tool|tool_?(name|calls?|use|input|result)\w*|function_?call\w*|call_?id
    |arguments|events|spans|span_?id|resource_?spans|observations?|traj(ectory)?|history|conversations?|transcript
    |simulations|turns|choices|action|author|speaker|sender) ["'] \s* :"""
)
_WRITTEN_ACTION = re.compile(
    rb"(?im)<(tool_call|tool_use|function_calls|invoke )|^\W*(action input|observation|tool calls?|tool message)\W*[:=]"
    rb"|^[\s-]*(role|tool_calls):\s|\b(AI|Tool)Message\(|\bToolCallPart\("
)
_COMPLAINT = re.compile(
    rb"""(?ix) \A.{0,200}? ( \w*(error|exception)\b | \b(fatal|failed|traceback|killed|panic|unauthori[sz]ed|forbidden
    |invalid|timed\ out|not\ found|not\ logged\ in|rate\ limit|segmentation\ fault)\b )"""
)
_ERROR_BODY = re.compile(
    rb'(?i)"(error|errors|exception|detail)"\s*:\s*(?!null|false|\[\s*\]|""|[\d.]+[,}\s])\S|"error"[,}]'
)
# What tracelens itself and the harnesses keep beside their logs.
_OUR_OWN = re.compile(rb'\s*\{\s*"tracelens_(?!trace)')
_BESIDE_A_LOG = re.compile(r"(?i)std_?err|^sessions-index\.json$|\.meta\.json$")


def may_be_a_log(path: Path) -> bool:
    """Of a file that no reader took: whether it is or may be a log, so that passing it over could hide a run.

    That is so of one that is empty, is cut, holds only an error message, or has a shape that we do not read. It is not
    so of settings, notes, source code, tables and pictures.
    """
    suffix = Path(path.stem if path.suffix in _COMPRESSED else path.name).suffix.lower()
    if _BESIDE_A_LOG.search(path.name):
        return False
    if not re.fullmatch(r"\.[a-z]+\d?", suffix):  # the `.1` of a rotated log, or the end of a time in its name
        suffix = ""
    if suffix not in (*_LOG_SUFFIXES, *_JSON_SUFFIXES, *_TEXT_SUFFIXES):
        return False
    try:
        blocks = Source(path, str(path)).blocks()
        opening = next(blocks, b"") + next(blocks, b"")
    except (OSError, LogError):
        return True
    if _OUR_OWN.match(opening):
        return False
    if suffix in _LOG_SUFFIXES:
        return True
    if _HOLDS_NOTHING.fullmatch(opening):
        return suffix in (".json", ".log", ".out")
    if _OPENS_JSON.match(opening):
        is_cut = len(opening) < 2**20 and not opening.rstrip().endswith((b"}", b"]"))
        return is_cut or bool(_LOG_FIELD.search(opening) or _ERROR_BODY.search(opening[:1000]))
    if suffix == ".json":  # settings may open with a comment
        return not opening.lstrip().startswith((b"//", b"/*", b"[", b"{"))
    if suffix in (".yaml", ".yml", ".xml"):
        return bool(_WRITTEN_ACTION.search(opening))
    return b"\0" not in opening and bool(
        _WRITTEN_ACTION.search(opening) or _LOG_FIELD.search(opening) or _COMPLAINT.match(opening.lstrip())
    )
