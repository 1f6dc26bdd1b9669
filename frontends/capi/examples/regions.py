"""Named regions from Python, on ctypes.

    python3 regions.py

The calls through ctypes cost some microseconds, which are counted, so give each lap more to do.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import Any

LIBRARY = ctypes.CDLL("libpmuscope.so.0")


def declare(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    """A function of pmuscope.h. Left to itself, ctypes would cut each pointer down to an int."""
    function = LIBRARY[f"pmuscope_{name}"]
    function.restype, function.argtypes = result, arguments
    return function


last_error = declare("last_error", c_char_p)
regions_open = declare("regions_open", c_int, c_char_p, c_char_p, POINTER(c_void_p))
regions_report = declare("regions_report", c_int, c_void_p, c_bool, POINTER(c_void_p))
regions_close = declare("regions_close", None, c_void_p)
enter = declare("enter", c_int, c_void_p, c_char_p)
leave = declare("leave", c_int, c_void_p, c_char_p)
report_text = declare("report_text", c_char_p, c_void_p)
report_inclusive = declare("report_inclusive", c_void_p, c_void_p, c_size_t)
report_free = declare("report_free", None, c_void_p)
row_value = declare("row_value", c_double, c_void_p, c_size_t)


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(last_error().decode())


@contextmanager
def open_regions(events: str, metrics: str) -> Iterator[c_void_p]:
    regions = c_void_p()
    check(regions_open(events.encode(), metrics.encode(), byref(regions)))
    try:
        yield regions
    finally:
        regions_close(regions)


@contextmanager
def lap(regions: c_void_p, name: str) -> Iterator[None]:
    check(enter(regions, name.encode()))
    try:
        yield
    finally:
        check(leave(regions, name.encode()))


def main() -> None:
    with open_regions("task-clock,page-faults", "insn_per_cycle") as regions:
        for step in range(1, 11):
            with lap(regions, "round"):
                numbers = [index * step * 7919 % 10_007 for index in range(50_000)]
                with lap(regions, "sort"):
                    numbers.sort()
        report = c_void_p()
        check(regions_report(regions, False, byref(report)))

    print(report_text(report).decode())
    rounds, sorting = (row_value(report_inclusive(report, at), 0) for at in (0, 1))
    report_free(report)
    print(f"sorting took {100 * sorting / rounds:.0f}% of the time")


if __name__ == "__main__":
    main()
