"""Following the studies that the app was opened on, while their trials run."""

from contextlib import suppress
from pathlib import Path

from tracelens.errors import TracelensError
from tracelens.runs.finding import find_sources
from tracelens.runs.folder.layout import RESULTS, STUDY_RECORD
from tracelens.tui.library.entries import OpenLog
from tracelens.tui.library.live import Stamp, stamp


class FollowedStudies:
    def __init__(self) -> None:
        self.folders: list[Path] = []
        self._known: set[Path] = set()
        self._stamp: Stamp = ()
        self.unfinished = ""
        """How far those with trials missing have come."""

    def take_from(self, logs: list[OpenLog]) -> list[OpenLog]:
        """Follows the studies whose records are among them, and gives the rest."""
        self.folders = [log.source.path.parent for log in logs if log.source.path.name == STUDY_RECORD]
        self._known = {log.source.path for log in logs}
        self._note_progress()
        return [log for log in logs if log.source.path.name != STUDY_RECORD]

    def have_changed(self) -> bool:
        return self._stamp != self._stamp_now()

    def new_logs(self) -> list[OpenLog]:
        self._stamp = self._stamp_now()
        sources = [source for source in find_sources(self.folders) if source.path not in self._known]
        self._known.update(source.path for source in sources)
        self._note_progress()
        return list(map(OpenLog, sources))

    def _stamp_now(self) -> Stamp:
        return stamp(folder / name for folder in self.folders for name in (RESULTS, STUDY_RECORD))

    def _note_progress(self) -> None:
        from tracelens.runs.study.record import finished_trials, read_record

        states = []
        for folder in self.folders:
            with suppress(TracelensError, OSError):  # it has been removed
                record, done = read_record(folder), len(finished_trials(folder))
                if done < record.planned:
                    states.append(f"{'stopped at ' * bool(record.stopped)}{done:,} of {record.planned:,} trials")
        self.unfinished = ", ".join(states)
