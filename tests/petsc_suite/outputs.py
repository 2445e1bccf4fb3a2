"""Compares what a program prints with PETSc's types and with ours."""

import re
from itertools import zip_longest

NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)")
STAGE = re.compile(r"^    ([a-z-]+|[a-z]+ products) +sptc +\d", re.MULTILINE)
VARYING = re.compile(r"0x[0-9a-f]+(_\d+)?")


def stages_by_sptc(text):
    """Those that the summary credits to sptc; products on any rank, the rest on rank 0."""
    stages = set(STAGE.findall(text))
    if re.search(r"all ranks: [1-9]\d* products by sptc's", text):
        stages.add("products")
    return stages


def without_our_reports(text):
    """The lines, but for those that begin with sptc and all that is indented under them."""
    lines = []
    depth = None
    for line in VARYING.sub("0x", text).splitlines():
        indent = len(line) - len(line.lstrip())
        if re.match(r"\s*sptc(,| summary)", line):
            depth = indent
        elif depth is not None and line.startswith("  all ranks: "):
            # The summary's last line. Another rank's output may follow it.
            depth = None
        elif depth is None or indent <= depth:
            depth = None
            # Factors on the GPU have none of PETSc's routines.
            if "using I-node routines" not in line:
                lines.append(line)
    return lines


def agree(one, other):
    """Words are equal, and numbers equal to five digits or within 1e-10."""
    if one is None or other is None:
        return False
    parts = [NUMBER.split(line) for line in (one, other)]
    words = [[text.split() for text in each[::2]] for each in parts]
    if words[0] != words[1]:
        return False
    pairs = zip(map(float, parts[0][1::2]), map(float, parts[1][1::2]))
    return all(abs(a - b) <= max(1e-5 * abs(a), 1e-10) for a, b in pairs)


def first_difference(stock, ours):
    """Empty if there is none."""
    lines = [without_our_reports(text) for text in (stock, ours)]
    for one, other in zip_longest(*lines):
        if not agree(one, other):
            return f"PETSc: {one}\n   sptc: {other}"
    return ""


def same_lines(stock, ours):
    """In any order, as ranks that print for themselves leave them; every digit counts."""
    return sorted(without_our_reports(stock)) == sorted(without_our_reports(ours))
