"""An answer that breaks costs its own exercise, with the reason, and nothing else."""

import pytest

IMPORTS = "import ctypes, os, time\nfrom contextlib import suppress\nfrom threading import Thread"
BREAKAGES = {
    "loop": ("while True: pass", "time"),
    "loop in a bare except": ("while True:\n        try: 1 / 0\n        except: pass", "time"),
    "loop in C": ("sum(range(10**12))", "time"),
    "sleep": ("time.sleep(1000)", "time"),
    "printing": ("while True:\n        try: print('x' * 999)\n        except: pass", "output"),
    "files": ("[open(f'{i}', 'w').write('x' * 900000) for i in range(9)]; time.sleep(9)", "output"),
    "files in a folder": (
        "os.mkdir('a'); [open(f'a/{i}', 'w').write('x' * 900000) for i in range(9)]; time.sleep(9)",
        "output",
    ),
    "nested folders": ("[(os.mkdir('a'), os.chdir('a')) for _ in range(3000)]; time.sleep(9)", "output"),
    "one allocation": ("torch.ones(10**9)", "memory"),
    "growing list": ("hoard = [bytes(10**7) for _ in range(200)]", "memory"),
    "threads": ("[Thread(target=time.sleep, args=[9]).start() for _ in range(20)]; time.sleep(9)", "memory"),
    "exit": ("os._exit(0)", "crash"),
    "segfault": ("ctypes.string_at(0)", "crash"),
    "abort": ("os.abort()", "crash"),
    "closed pipes": ("os.closerange(0, 99)", "crash"),
    "garbage in the pipe": (
        "for fd in range(3, 32):\n        with suppress(OSError): os.write(fd, b'z' * 99)",
        "crash",
    ),
    "interrupt": ("raise KeyboardInterrupt", "error"),
    "syntax": ("x = = 1", "syntax"),
}


@pytest.mark.parametrize(("body", "reason"), BREAKAGES.values(), ids=BREAKAGES)
def test_a_broken_answer_costs_only_itself(failures, body, reason):
    answer = f"def row_sums(x):\n    {body}\n    return x.sum(1)"
    assert failures(above=[IMPORTS], row_sums=answer) == {"row_sums": reason}


@pytest.mark.parametrize(
    ("body", "error"), [("input()", "EOFError"), ("exit()", "SystemExit"), ("double(x)", "Recursion")]
)
def test_an_answer_that_raises_reports_its_error(failures, body, error):
    failed = failures(double=f"def double(x):\n    {body}")
    assert failed.keys() == {"double"}
    assert error in failed["double"]


def test_a_value_that_is_never_computed_gets_the_reason(failures):
    assert failures(poll="poll = max(iter(int, 1))") == {"poll": "time"}


def test_an_empty_answer_cell_is_blank(failures):
    assert failures(double="", poll="raise NotImplementedError()") == {"double": "blank", "poll": "blank"}


def test_a_cell_too_large_to_parse_in_time_is_left_out(failures):
    assert failures(above=["a = [1, 2, 3]\n" * 100_000]) == {}


def test_memory_that_one_answer_keeps_is_not_missed_by_the_next(failures):
    hoard = "hoard = torch.empty(300 * 2**18)\ndef double(x):\n    return x * 2 + 0 * len(hoard)"
    needy = "def row_sums(x):\n    torch.empty(300 * 2**18)\n    return x.sum(1)"
    assert failures(double=hoard, row_sums=needy) == {}


def test_each_exercise_has_a_clock_of_its_own(lesson, failures):
    burn = "def burn():\n    end = time.process_time() + 0.3\n    while time.process_time() < end: pass"
    slow = {
        "double": "a = burn()\ndef double(x, a=a):\n    return x * 2",
        "row_sums": "b = burn()\ndef row_sums(x, b=b):\n    return x.sum(1)",
    }
    assert failures(above=[IMPORTS, burn], **slow) == {}
