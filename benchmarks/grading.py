"""Times `gnn-grader grade` on a generated class beside stock nbgrader, and checks that their scores agree.

    python benchmarks/grading.py                      # 200 submissions, 10 of them also under stock nbgrader
    python benchmarks/grading.py --size 200 --size 2000 --stock 20

Both sides are timed as whole commands, start-up and gradebook included, on the same graded cells: demo
cells are tagged so that stock nbgrader skips them too. Ours runs confined, on all the cores it is given.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import click
from nbgrader.api import Gradebook

from gnn_grader.building import create_course
from gnn_grader.simulation import hand_in, simulate_class

# Reports a command's peak memory. It is a process of its own, since a child starts from its parent's peak.
_METER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@dataclass(frozen=True)
class Timing:
    submissions: int
    seconds: float
    peak_mb: float

    @property
    def each(self) -> float:
        return self.seconds / self.submissions


def timed(arguments: list[str], course: Path, submissions: int) -> Timing:
    # nbgrader starts its kernel by name, and must find this Python's.
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    start = time.perf_counter()
    command = [sys.executable, "-S", "-c", _METER, sys.executable, "-m", *arguments]
    done = subprocess.run(command, cwd=course, env=environment, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        raise click.ClickException(f"{' '.join(arguments)} failed:\n{done.stderr[-3000:]}")
    return Timing(submissions, seconds, int(done.stdout) / 1024)


def make_class(root: Path, lesson: str, size: int) -> None:
    course = create_course(root, [lesson])
    for simulated in simulate_class(course, lesson, size):
        hand_in(course, lesson, simulated)


def copy_for_stock(ours: Path, root: Path, count: int) -> None:
    """The same course and seed with nbgrader unconfigured, and the first few submissions."""
    shutil.copytree(ours, root, ignore=shutil.ignore_patterns("submitted"))
    (root / "nbgrader_config.py").write_text("c = get_config()\nc.CourseDirectory.course_id = 'gnn'\n")
    for folder in sorted((ours / "submitted").iterdir())[:count]:
        shutil.copytree(folder, root / "submitted" / folder.name)


def scores(root: Path, lesson: str) -> dict[tuple[str, str], float | None]:
    with Gradebook(f"sqlite:///{root / 'gradebook.db'}", "gnn") as gradebook:
        return {
            (submission.student.id, grade.name): grade.auto_score
            for submission in gradebook.notebook_submissions(lesson, lesson)
            for grade in submission.grades
        }


def grade_ours(root: Path, lesson: str, size: int) -> Timing:
    timing = timed(["gnn_grader", "grade", lesson, "--json", "results.json"], root, size)
    results = json.loads((root / "results.json").read_bytes())
    if [result["status"] for result in results] != ["graded"] * size:
        raise click.ClickException("Not every submission was graded.")
    share = sum(result["score"] / result["max_score"] for result in results) / size
    click.echo(f"The class of {size} earns {share:.0%} of the autograded points.")
    return timing


@click.command(help=__doc__)
@click.option(
    "--size", "sizes", multiple=True, default=[200], show_default=True, help="Students; repeatable."
)
@click.option("--stock", default=10, show_default=True, help="How many of them stock nbgrader is timed on.")
@click.option("--lesson", default="06_gcn", show_default=True)
def main(sizes: tuple[int, ...], stock: int, lesson: str) -> None:
    rows: list[tuple[str, Timing]] = []
    with tempfile.TemporaryDirectory() as scratch:
        roots = [Path(scratch, f"ours-{number}") for number in range(len(sizes))]
        for root, size in zip(roots, sizes, strict=True):
            make_class(root, lesson, size)
        stock_root, stock = Path(scratch, "stock"), min(stock, sizes[0])
        copy_for_stock(roots[0], stock_root, stock)
        rows += [
            ("gnn-grader", grade_ours(root, lesson, size)) for root, size in zip(roots, sizes, strict=True)
        ]
        rerun = grade_ours(roots[0], lesson, sizes[0])

        whole = timed(["nbgrader", "autograde", lesson], stock_root, stock)
        # With nothing left to grade, this is nbgrader's start-up. A full class would pay it only once.
        start_up = timed(["nbgrader", "autograde", lesson], stock_root, stock).seconds
        stock_each = (whole.seconds - start_up) / stock
        ours, theirs = scores(roots[0], lesson), scores(stock_root, lesson)

    click.echo(f"\n{lesson}, {len(os.sched_getaffinity(0))} cores\n")
    click.echo("| Grader | Submissions | Seconds | Seconds each | Peak of one process, MB | Times as fast |")
    click.echo("|---|---|---|---|---|---|")
    click.echo(
        f"| stock nbgrader | {stock} | {whole.seconds:.1f} | {stock_each:.3f} | {whole.peak_mb:.0f} | 1 |"
    )
    for name, timing in rows:
        click.echo(
            f"| {name} | {timing.submissions} | {timing.seconds:.1f} | {timing.each:.3f} "
            f"| {timing.peak_mb:.0f} | {stock_each / timing.each:.1f} |"
        )
    click.echo(f"\nStock's time for each leaves out its {start_up:.1f} s of start-up. Ours includes its own.")
    click.echo(f"A second run of ours, with nothing to grade, took {rerun.seconds:.1f} s.")
    if differing := [key for key, score in theirs.items() if ours[key] != score]:
        raise click.ClickException(f"The graders disagree on {differing}.")
    click.echo(f"All {len(theirs)} scores from stock nbgrader are the same as ours.")


if __name__ == "__main__":
    main()
