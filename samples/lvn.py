#!/usr/bin/env python3
"""Local value numbering, as a pass for passwalk: --passes 'command<./lvn.py>'.

It reads a module on standard input and writes one. Each step goes to standard error.
"""

import re
import sys

COMMUTATIVE = {"add", "mul", "and", "or", "xor"}
# %result = opcode flags type left, right
ARITHMETIC = re.compile(
    r"\s*(%[-\w.$]+) = (add|sub|mul|and|or|xor|shl|lshr|ashr) ([\w ]*i\d+) ([-%\w.$]+), ([-%\w.$]+)"
)
FUNCTION = re.compile(r"^define .*?^}", re.MULTILINE | re.DOTALL)
LABEL = re.compile(r'[-\w.$"]+:')


def first_repeat(lines: list[str]) -> tuple[int, str, str] | None:
    """The first line that repeats an expression of its block, its name, and the earlier one's."""
    table: dict[tuple[str, ...], str] = {}
    for index, line in enumerate(lines):
        if LABEL.match(line):
            table.clear()
        elif match := ARITHMETIC.match(line):
            name, opcode, flags_and_type, *operands = match.groups()
            if opcode in COMMUTATIVE:
                operands.sort()
            earlier = table.setdefault((opcode, flags_and_type, *operands), name)
            if earlier != name:
                return index, name, earlier
    return None


def number_values(function: re.Match[str]) -> str:
    lines = function[0].splitlines()
    while repeat := first_repeat(lines):
        index, name, earlier = repeat
        del lines[index]
        use = re.compile(re.escape(name) + r"(?![-\w.$])")
        lines = [use.sub(earlier, line) for line in lines]
        print(f"; STEP same-value: {name} computes what {earlier} has.", file=sys.stderr)
        print("\n".join(lines), file=sys.stderr)
    return "\n".join(lines)


sys.stdout.write(FUNCTION.sub(number_values, sys.stdin.read()))
