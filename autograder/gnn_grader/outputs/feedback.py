"""One page for each student. It is made from the released notebook, so no solution can reach it."""

import re
import secrets
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from markupsafe import Markup

from gnn_grader.gradebook import LessonBook
from gnn_grader.intake.folder import EXCHANGE_FILES
from gnn_grader.intake.names import file_name
from gnn_grader.model.lesson import Lesson, tasks
from gnn_grader.model.receipt import Receipt
from gnn_grader.model.record import Mark, Record
from gnn_grader.outputs.markup import render
from gnn_kit import checks
from gnn_kit.checks.verdict import SYMBOLS
from gnn_kit.files import drafting, write_whole
from gnn_kit.reading.template import released_cells


def write_feedback(
    book: LessonBook, versions: Sequence[Lesson], records: Iterable[Record]
) -> Iterator[Record]:
    """Writes a page where nbgrader keeps it, for all who handed in. Yields their records."""
    lessons, folders = {lesson.version: lesson for lesson in versions}, book.submissions()
    set_in = {
        each.version: tasks(released_cells(book.course.handed_out(each) or {"cells": []}))
        for each in versions
    }
    for record in records:
        if record.status != "missing":
            lesson, page = lessons.get(record.basis.version, versions[0]), book.feedback(record.student)
            write_whole(page, feedback_page(lesson, set_in[lesson.version], record))
            _address(page.parent, folders[record.student])
            yield record


def feedback_page(lesson: Lesson, tasks: Mapping[str, str], record: Record) -> str:
    return render(
        "feedback.html",
        title=lesson.title,
        tasks=tasks,
        polls={id for id, question in lesson.questions.items() if question.poll},
        record=record,
        pending=sum(mark.max_score for mark in record.marks if mark.awaits_marker),
        symbols=dict(SYMBOLS.items(), waiting="…"),
        card=_card,
    )


def _card(mark: Mark) -> Markup:
    """The check's explanation, where it explains lost points or a poll."""
    verdict = mark.verdict
    if verdict is None or verdict.status == "not_attempted":
        return Markup()
    if (verdict.status == "passed" or mark.state == "passed") and (mark.is_overridden or not verdict.choice):
        return Markup()
    return Markup(checks.verdict_html(verdict))


def _address(feedback: Path, submission: Path) -> None:
    """One page without these files would stop `release_feedback`, so it gets a secret that nobody holds."""
    for name, default in zip(EXCHANGE_FILES, ("", secrets.token_hex(64)), strict=True):
        given = submission / name
        write_whole(feedback / name, given.read_bytes() if given.is_file() else default)


def pack_feedback(root: Path, lesson: str, pages: Mapping[Receipt, Path]) -> list[Path]:
    """A zip for each LMS that the work came from, with the names by which that LMS finds the students."""
    packs = []
    for lms in ("canvas", "moodle"):
        if own := [receipt for receipt in pages if receipt.lms == lms]:
            packs.append(root / "feedback" / f"{lesson}-{lms}.zip")
            with drafting(packs[-1]) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
                for receipt in own:
                    archive.write(pages[receipt], _upload_name(receipt, f"{lesson}-feedback.html"))
    return packs


def _upload_name(receipt: Receipt, page: str) -> str:
    if receipt.lms == "moodle":
        # Moodle splits the folder's name at underscores, and takes the second part for the participant.
        name = file_name(receipt.name).replace("_", " ")
        return f"{name}_{file_name(receipt.lms_id)}_assignsubmission_file_/{page}"
    # Canvas takes the first two numbers between underscores for the user and the attachment.
    ids = receipt.prefix.removeprefix(receipt.name)
    name = re.sub(r"(^|_)(?=\d+(_|$))", "n", file_name(receipt.name)) if receipt.name else ""
    return f"{name}{ids}_{page}"
