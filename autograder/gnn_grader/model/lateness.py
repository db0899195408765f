"""The late policy. It applies to the whole mark, written answers included."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from gnn_grader.model.record import Lateness, Record
from gnn_grader.model.settings import LatePolicy, LessonSettings, naive_utc
from gnn_kit.text import count

# nbgrader's late plug-in: from a student's id, their score and the seconds that they were late, the penalty.
Plugin = Callable[[str, float, float], float | None]


@dataclass(frozen=True)
class Deadline:
    """One lesson's dates and the course's policy. `plugin` is the policy only if `course.toml` has none."""

    lesson: LessonSettings
    policy: LatePolicy
    plugin: Plugin | None = None

    def lateness(self, record: Record) -> Lateness:
        lesson, receipt = self.lesson, record.receipt
        flagged = receipt is not None and receipt.late
        if not (self.policy.percent_per_day or self.plugin):
            return Lateness(note="late in Canvas; course.toml sets no penalty" if flagged else "")
        if stated := [lesson.days_late[id] for id in record.ids if id in lesson.days_late]:
            return self._charge(record, timedelta(days=stated[0]))
        extension = next(
            (naive_utc(lesson.extensions[id]) for id in record.ids if id in lesson.extensions), None
        )
        due = naive_utc(lesson.due) if lesson.due else record.due
        due = extension or (due and due + (record.extension or timedelta()))
        if due and record.timestamp:
            return self._at(record, record.timestamp, due)
        if due and (record.worksheet_time or (receipt and receipt.lms == "moodle")):
            return self._in_worksheet(record, due)
        if not flagged:
            return Lateness()
        if extension or record.extension:
            return Lateness(note="late in Canvas, but has an extension; nothing deducted")
        if self.policy.percent_per_day >= self.policy.max_percent:
            percent = self._charge(record, timedelta(days=1)).percent
            return Lateness(percent, f"late, {percent:g}% off")
        return Lateness(None, "Canvas does not say how late; set days_late in course.toml")

    def _in_worksheet(self, record: Record, due: datetime) -> Lateness:
        if (given := record.worksheet_time) is None:
            return Lateness(None, "no time of submission; give Moodle's worksheet, or set days_late")
        zone = self.lesson.due.tzinfo if self.lesson.due else None
        times = (naive_utc(time.replace(tzinfo=time.tzinfo or zone)) for time in given.readings)
        readings = {self._at(record, time, due) for time in times}
        if len(readings) == 1:
            return readings.pop()
        problem = "could be day first or month first" if readings else "cannot be read"
        return Lateness(None, f"the time '{given.text}' {problem}; use the worksheet as Moodle wrote it")

    def _at(self, record: Record, time: datetime, due: datetime) -> Lateness:
        return self._charge(record, time - due - timedelta(minutes=self.policy.grace_minutes))

    def _charge(self, record: Record, overdue: timedelta) -> Lateness:
        days = math.ceil(overdue / timedelta(days=1))
        if days <= 0:
            return Lateness()
        percent = min(days * self.policy.percent_per_day, self.policy.max_percent)
        if self.plugin and not self.policy.percent_per_day and record.earned:
            penalty = self.plugin(record.student, record.earned, overdue.total_seconds()) or 0.0
            percent = 100 * max(penalty, 0.0) / record.earned
        percent = min(percent, 100.0)
        return Lateness(percent, f"{count(days, 'day')} late, {percent:.4g}% off")
