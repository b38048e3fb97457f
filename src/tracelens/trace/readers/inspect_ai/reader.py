"""Logs of Inspect AI, as an .eval archive or as JSON. Each sample and epoch is a run."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from tracelens.errors import LogError, NotALogError
from tracelens.jsondata import decode
from tracelens.trace.building.builder import TraceBuilder
from tracelens.trace.building.keys import numbered
from tracelens.trace.limits import MAX_BYTES, read_limited
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.logs.source import zstd_module
from tracelens.trace.model import Trace
from tracelens.trace.readers.inspect_ai.events import Sample

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

_HEADERS = ("header.json", "_journal/start.json")  # an unfinished log has only the second
_ZSTANDARD = 93


def recognises(log: LogFile) -> bool:
    return log.is_zip or any(
        isinstance(record.get("eval"), dict) and record.keys() & {"plan", "samples"} for record in log.head[:1]
    )


def read(log: LogFile) -> Iterator[Trace]:
    parts = _archive(log) if log.is_zip else chain(log.head[:1], log.head[0].get("samples") or ())
    opening = next(parts)
    header = opening["eval"]
    # The archive holds samples in the order that they finished, which differs from one run of an eval to the next.
    runs = {(sample.get("epoch", 1), str(sample["id"]).zfill(20)): _trace(log, header, sample) for sample in parts}
    if not runs:
        raise LogError(f"{log.name}: this Inspect log holds no samples")
    return numbered([runs[place] for place in sorted(runs)] + _lost_samples(log, opening, len(runs)))


def _lost_samples(log: LogFile, opening: Record, found: int) -> list[Trace]:
    """An eval that stopped early has no record of the samples that it never finished. One run stands for them."""
    header, status = opening["eval"], opening.get("status", "started")
    samples = len((header.get("dataset") or {}).get("sample_ids") or ())
    planned = samples * ((header.get("config") or {}).get("epochs") or 1)
    if status == "success" or found >= planned:
        return []
    builder = TraceBuilder(log.name, "inspect", "inspect")
    reason = f"the eval has the status {status!r}, and its log lacks {planned - found} of its {planned} samples"
    builder.gap(reason, at_end=True)
    builder.fail(None if status == "started" else reason)
    return [builder.finish("inspect", header.get("run_id"), header.get("task_id"), "lost samples")]


def _archive(log: LogFile) -> Iterator[Record]:
    """The header, and then each sample."""
    import zlib
    from zipfile import BadZipFile, ZipFile

    try:
        with log.open() as file, ZipFile(file) as archive:
            members = {member.filename: member for member in archive.infolist()}  # of two with one name, the last
            if not (header := next((members[name] for name in _HEADERS if name in members), None)):
                raise NotALogError(f"{log.name}: a ZIP archive, but not an Inspect log")
            samples = [m for name, m in members.items() if name.startswith("samples/") and name.endswith(".json")]
            room = MAX_BYTES
            for member in (header, *samples):
                if (room := room - member.file_size) < 0:
                    raise LogError(f"{log.name}: unpacks to more than the limit of {MAX_BYTES:,} bytes")
                yield decode(_unpack(archive, member, log.name))
    except (BadZipFile, EOFError, NotImplementedError, RuntimeError, zlib.error) as error:
        raise LogError(f"{log.name}: the archive is damaged or cut short ({error})") from None


def _unpack(archive: "ZipFile", member: "ZipInfo", name: str) -> bytes:
    from zipfile import BadZipFile, ZipInfo
    from zlib import crc32

    if member.compress_type != _ZSTANDARD:
        with archive.open(member) as stream:
            return read_limited(stream, name)
    # zipfile stops after a member's first frame, and Inspect writes several: take the bytes as they are stored.
    stored, zstd = ZipInfo(member.filename), zstd_module()
    stored.header_offset, stored.flag_bits = member.header_offset, member.flag_bits
    stored.file_size = stored.compress_size = member.compress_size
    with archive.open(stored) as stream:
        try:
            data = read_limited(zstd.open(stream), name)
        except zstd.ZstdError as error:
            raise BadZipFile(error) from None
    if crc32(data) != member.CRC:
        raise BadZipFile(f"{member.filename} fails its checksum")
    return data


def _trace(log: LogFile, header: Record, sample: Record) -> Trace:
    # The events are read, and the agent's messages are a second record of the same calls.
    log.look_at(sample.get("messages"))
    log.pass_over(sample.get("input"))
    builder = TraceBuilder(log.name, "inspect", "inspect")
    Sample(builder, sample).report()
    trace = builder.trace
    trace.model, trace.duration, trace.ended = header.get("model"), sample.get("total_time"), True
    by_model = (sample.get("model_usage") or {}).values()
    for usage in by_model:
        # Whether `input_tokens` includes the cache depends on the version. The total always does.
        sent = max(usage["input_tokens"], usage.get("total_tokens", 0) - usage["output_tokens"])
        builder.count_tokens(sent, usage["output_tokens"], usage.get("total_cost"))
    if any(usage.get("total_cost") is None for usage in by_model):
        trace.usage.cost_usd = None
    task = f"{header.get('task', '')}/{sample['id']}".lstrip("/")
    builder.label(task=task, trial=sample.get("epoch", 1), model=trace.model)
    run = header.get("run_id") or builder.first_turn()
    return builder.finish("inspect", run, header.get("task_id"), sample["id"], sample.get("epoch", 1))
