"""Following the studies that the app was opened on, while their trials run."""

import time
from contextlib import suppress
from pathlib import Path

from tracelens.errors import TracelensError
from tracelens.runs.folder.layout import INDEX, STUDY_RECORD
from tracelens.runs.sources import trial_sources
from tracelens.tui.library.entries import OpenLog
from tracelens.tui.library.live import Stamp, stamp

_REST_PER_TRIAL = 0.0004  # seconds; the list is made again after each look, which takes longer as it grows


class FollowedStudies:
    def __init__(self) -> None:
        self.folders: dict[Path, set[str]] = {}
        """Each with the trials that have been handed out."""
        self._stamp: Stamp = ()
        self._rests_until = 0.0
        self.unfinished = ""
        """How far those with trials missing have come."""

    def take_from(self, logs: list[OpenLog]) -> list[OpenLog]:
        """Follows the studies whose records are among them, and gives the rest."""
        self.folders = {log.source.path.parent: set() for log in logs if log.source.path.name == STUDY_RECORD}
        for log in logs:
            if log.source.study:
                self.folders[log.source.study].add(log.source.path.name)
        self._note_progress()
        return [log for log in logs if log.source.path.name != STUDY_RECORD]

    def have_changed(self) -> bool:
        return time.monotonic() > self._rests_until and self._stamp != self._stamp_now()

    def new_logs(self) -> list[OpenLog]:
        from tracelens.runs.study.record import finished_trials

        self._stamp, new = self._stamp_now(), list[OpenLog]()
        for folder, known in self.folders.items():
            names = finished_trials(folder) - known
            known |= names
            new += map(OpenLog, trial_sources(folder, names))
        self._note_progress()
        return new

    def _stamp_now(self) -> Stamp:
        return stamp(folder / name for folder in self.folders for name in (INDEX, STUDY_RECORD))

    def _note_progress(self) -> None:
        states = []
        for folder, known in self.folders.items():
            from tracelens.runs.study.record import read_record

            with suppress(TracelensError, OSError):  # it has been removed
                record, done = read_record(folder), len(known)
                if done < record.planned:
                    states.append(f"{'stopped at ' * bool(record.stopped)}{done:,} of {record.planned:,} trials")
        self.unfinished = ", ".join(states)
        self._rests_until = time.monotonic() + _REST_PER_TRIAL * sum(map(len, self.folders.values()))
