"""Makes an exercise's table of mistakes, by running them."""

import contextlib
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gnn_grader.authoring.changed_code import ChangedCode
from gnn_grader.authoring.reference import Reference, outcomes_of
from gnn_grader.authoring.slips import trees
from gnn_grader.authoring.slips.catalogue import HELPERS
from gnn_grader.authoring.slips.patterns import catalogue_slips
from gnn_grader.authoring.slips.roles import Roles
from gnn_grader.authoring.slips.steps import Run
from gnn_grader.authoring.slips.trees import Tree
from gnn_grader.course import digest
from gnn_kit.checks import Outcome, Rubric, fingerprints
from gnn_kit.checks.compare import measured, same_values, values_of
from gnn_kit.checks.mistakes import KnownMistake, MistakeTable, row_of
from gnn_kit.checks.outcome import Array
from gnn_kit.checks.run import each_outcome

# These keep a lesson's checks under 1 MB, and its build under a minute. Work is counted in expressions.
_MAX_ROWS, _MAX_PAIRS, _MAX_WORK = 250, 4000, 600_000
_CASES_FOR_A_PAIR, _MAX_TRIES = 2, 6

# Two rows, and by case the fingerprint of what they give together.
_Pair = tuple[tuple[int, int], dict[int, float]]


@dataclass(frozen=True)
class Written:
    """One of the key's wrong answers."""

    mistake: KnownMistake
    source: str
    answer: object


@dataclass(eq=False)
class _Row:
    """`spellings` are the changed references that give these results."""

    mistake: KnownMistake
    fingerprints: Array
    spellings: list[Tree] = field(default_factory=list)
    is_vague: bool = False

    @property
    def wrong_values(self) -> Array:
        return ~np.isnan(self.fingerprints[:, 0]) & ~fingerprints.is_error(self.fingerprints[:, 0])


def catalogue_digest() -> str:
    return digest([path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parent.rglob("*.py"))])


class TableMaker:
    """`runs` are the reference's on the rubric's cases. `shown` is the answer's cell as students get it."""

    def __init__(self, reference: Reference, rubric: Rubric, runs: Sequence[Run], shown: str) -> None:
        self.reference, self.rubric, self.runs, self.shown = reference, rubric, runs, shown
        self.tree, self.tolerance = trees.parse(reference.source), rubric.exercise.tolerance
        self.ordinary = np.array([not case.edge_case for case in rubric.cases])
        self.rows: list[_Row] = []
        self.roles: Roles | None = None
        self.slips: dict[Tree, dict[str, list[Tree]]] = {}
        self.work = 0

    def table(self, written: Sequence[Written], made_from: str) -> MistakeTable:
        for each in written:
            outcomes = outcomes_of(self.rubric.exercise, each.answer, self.rubric.cases)
            self._add(
                each.mistake, trees.parse(each.source), row_of(self.rubric.expected, outcomes, self.tolerance)
            )
        from_key = len(self.rows)
        # Where only conditions are compared, many slips look alike, and a name would be a guess.
        telling = [index for index, outcome in enumerate(self.rubric.expected) if _has_values(outcome)]
        if telling and self.runs:
            self._add_catalogue(telling)
        if not self.rows:
            return MistakeTable(made_from=made_from)
        self.rows.sort(key=lambda row: row.is_vague)
        found = list(itertools.islice(self._pairs(), _MAX_PAIRS)) if self.runs else []
        width = max((len(values) for _, values in found), default=1)
        padded = [[*values.items(), *[*values.items()][-1:] * (width - len(values))] for _, values in found]
        cases, values = np.array(padded).reshape(-1, width, 2).transpose(2, 0, 1)
        return MistakeTable(
            tuple(row.mistake for row in self.rows),
            np.stack([row.fingerprints for row in self.rows]),
            from_key,
            sum(not row.is_vague for row in self.rows),
            np.array([pair for pair, _ in found], np.uint8).reshape(-1, 2),
            cases.astype(np.uint8),
            values.astype(np.float32),
            made_from,
        )

    def _add(self, mistake: KnownMistake, tree: Tree, prints: Array, is_vague: bool = False) -> None:
        # A row that needs a sign in the student's code may be ruled out, and must not hide another.
        for row in (row for row in self.rows if not row.mistake.sign or row.mistake == mistake):
            if (
                fingerprints.alike(row.fingerprints, prints) | (np.isnan(row.fingerprints) & np.isnan(prints))
            ).all():
                row.spellings.append(tree)
                return
        self.rows.append(_Row(mistake, prints, [tree], is_vague))

    def _add_catalogue(self, telling: Sequence[int]) -> None:
        cases, tried = self.rubric.cases, {self.tree}
        plain = [index for index in telling if self.ordinary[index] and not cases[index].sparse] or telling
        sample = max(
            plain, key=lambda index: (len(self.runs[index].values), _size(self.rubric.expected[index]))
        )
        self.roles = roles = Roles(self.tree, self.runs[sample].values, cases[sample], cases, self.shown)
        for mistake, tree, is_vague in catalogue_slips(self.tree, roles, self.rubric.exercise.answer_name):
            if tree not in tried and len(self.rows) < _MAX_ROWS:
                tried.add(tree)
                with self._running(tree, range(len(cases))) as outcomes:
                    prints = row_of(self.rubric.expected, list(outcomes), self.tolerance)
                stops, shows = fingerprints.is_error(prints[:, 0]), np.asarray(~np.isnan(prints).all(axis=1))
                # An error on ordinary cases could have any cause.
                if (shows & ~stops)[telling].any() or (stops.any() and not shows[self.ordinary].any()):
                    self._add(mistake, tree, prints, is_vague)

    @contextlib.contextmanager
    def _running(self, tree: Tree, indices: Sequence[int]) -> Iterator[Iterator[Outcome]]:
        exercise, cases = self.rubric.exercise, [self.rubric.cases[index] for index in indices]
        most = 100 + 10 * sum(self.runs[index].length for index in indices)
        code = ChangedCode(trees.thaw(tree), HELPERS | self.reference.setup, exercise.answer_name, most)
        with each_outcome(exercise, code.answer, cases) as outcomes:
            yield (measured(exercise, *pair) for pair in zip(cases, outcomes, strict=True))

    def _pairs(self) -> Iterator[_Pair]:
        singles = np.stack([row.fingerprints[:, 0] for row in self.rows])
        variety = [len(np.unique(column[column < math.inf].round(4))) for column in singles.T]
        ranked = sorted(range(len(variety)), key=lambda index: (not self.ordinary[index], -variety[index]))
        evidence = [fingerprints.evidence(outcome) for outcome in self.rubric.expected]
        is_plain = sum(evidence[index] for index in ranked[:2]) < fingerprints.CONVINCING
        shows = [row.wrong_values for row in self.rows]
        for one, other in self._likeliest_first():
            both = [index for index in ranked if shows[one][index] and shows[other][index]]
            if both and (tree := self._merged(self.rows[one], self.rows[other])):
                # Whole numbers and conditions agree by chance, so those are kept for every case.
                every = [index for index in ranked if self.ordinary[index] or not self.ordinary[both[0]]]
                found = self._pair_on(
                    tree,
                    singles[[one, other]] if is_plain else singles,
                    every if is_plain else both[:_MAX_TRIES],
                    is_plain,
                )
                if (
                    found
                    and not fingerprints.alike(singles[:, list(found)], [*found.values()]).all(axis=1).any()
                ):
                    yield (one, other), found
            if self.work > _MAX_WORK:
                return

    def _pair_on(self, tree: Tree, singles: Array, cases: Sequence[int], is_plain: bool) -> dict[int, float]:
        """By case, the fingerprints to keep: where it differs from each of `singles`, or else all."""
        found, differing = {}, 0
        with self._running(tree, cases) as outcomes:
            for index, outcome in zip(cases, outcomes, strict=True):
                self.work += self.runs[index].length
                value, expected = fingerprints.of_values(outcome), self.rubric.expected[index]
                is_wrong = not same_values(expected, outcome, self.tolerance)
                differs = (
                    outcome.state == "ran"
                    and is_wrong
                    and not fingerprints.alike(singles[:, index], value).any()
                )
                differing += differs
                if differs or is_plain:
                    found[index] = value
                if differing == _CASES_FOR_A_PAIR and not is_plain:
                    break
        return found if differing else {}

    def _likeliest_first(self) -> list[tuple[int, int]]:
        """A mistake's first way of being made is its likeliest."""
        names = [row.mistake.name for row in self.rows]
        rarity = [
            names[:index].count(row.mistake.name) + 2 * row.is_vague for index, row in enumerate(self.rows)
        ]
        pairs = itertools.combinations(range(min(len(names), _MAX_ROWS)), 2)
        return sorted(
            ((one, other) for one, other in pairs if names[one] != names[other]),
            key=lambda pair: rarity[pair[0]] + rarity[pair[1]],
        )

    def _merged(self, one: _Row, other: _Row) -> Tree | None:
        for pair in itertools.product(one.spellings[:3], other.spellings[:3]):
            if (merged := trees.merge(self.tree, *pair)) and merged not in pair:
                return merged
        return self._slipped(one, other) or self._slipped(other, one)

    def _slipped(self, row: _Row, other: _Row) -> Tree | None:
        """Where a mistake rewrites too much to merge with, the catalogue can make the other slip in its code."""
        tree = row.spellings[0]
        if self.roles and tree not in self.slips:
            self.slips[tree] = defaultdict(list)
            for mistake, changed, _ in catalogue_slips(tree, self.roles, self.rubric.exercise.answer_name):
                self.slips[tree][mistake.name].append(changed)
        ways = self.slips.get(tree, {}).get(other.mistake.name, [])
        place = [each for each in self.rows if each.mistake.name == other.mistake.name].index(other)
        return ways[place] if place < len(ways) else None


def _has_values(outcome: Outcome) -> bool:
    return any(array.ndim or array.dtype != bool for array in values_of(outcome).arrays.values())


def _size(outcome: Outcome) -> int:
    return min(sum(array.size for array in outcome.arrays.values()), 200)
