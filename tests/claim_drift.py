"""How far a run's claims may be from the committed ones. Every tolerance is stated here."""

import re
from decimal import Decimal
from typing import NamedTuple


class Tolerance(NamedTuple):
    """A number may move by a share of its size, plus, if it has decimals, some units of the last one."""

    share: float
    last_digits: int
    same_words: bool


# Tells a period of 323 from one of 324, and lets a last decimal round the other way.
TIGHT = Tolerance(share=0.001, last_digits=1, same_words=True)
# Another processor's rounding can lead a local search to another optimum, and change the words that describe
# an interval. All were compared with code built without fused multiply-adds, and all but 07, 10 and 12
# between a Xeon and an EPYC. Numbers moved by at most 5% or two last digits, but one margin by 0.07.
SEARCHED = Tolerance(share=0.08, last_digits=5, same_words=False)
LOCAL_SEARCHES = {"04", "05", "07", "08", "09", "10", "11", "12"}
# Anything smaller is rounding error, and counts as zero.
ZERO = 1e-9
# These measure time, so neither their numbers nor their verdicts are compared.
TIMED = {"bregman-complexity", "future-cheaper-time"}

NUMBER = re.compile(r"[-+−]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?")


def differences(notebook, committed, run):
    """What has changed between two {id: row of a claims file}, one line for each change."""
    found = [f"{id}: missing from this run" for id in committed if id not in run]
    found += [f"{id}: not committed" for id in run if id not in committed]
    measured = SEARCHED if notebook[:2] in LOCAL_SEARCHES else TIGHT
    for id in (id for id in committed if id in run and id not in TIMED):
        for column, tolerance in {"verdict": TIGHT, "paper": TIGHT, "measured": measured}.items():
            old, new = committed[id][column], run[id][column]
            if not agree(old, new, tolerance):
                found.append(f"{id}: {column} was {old!r}, and is now {new!r}")
    return found


def agree(old, new, tolerance):
    if tolerance.same_words and NUMBER.split(old) != NUMBER.split(new):
        return False
    olds, news = NUMBER.findall(old), NUMBER.findall(new)
    return len(olds) == len(news) and all(_is_near(*pair, tolerance) for pair in zip(olds, news, strict=True))


def _is_near(old, new, tolerance):
    before, after = (Decimal(text.replace(",", "").replace("−", "-")) for text in (old, new))
    last_digit = 10.0 ** before.as_tuple().exponent if "." in old else 0
    allowed = tolerance.share * abs(float(before)) + tolerance.last_digits * last_digit
    return float(abs(after - before)) <= allowed + ZERO
