#!/usr/bin/env python3
"""Prints the table of your own routing code:

    python3 dump_table.py 8 8 | cdg check -

Replace route with a call of the code that you ship.
"""
import csv
import itertools
import sys


def route(at, dest):
    """Gives each (next router, VC) that a packet may take. This is XY."""
    (x, y), (dest_x, dest_y) = at, dest
    if x != dest_x:
        return [((x + (1 if dest_x > x else -1), y), 0)]
    return [((x, y + (1 if dest_y > y else -1)), 0)]


def name(router):
    return "x%dy%d" % router


if len(sys.argv) != 3:
    sys.exit("usage: dump_table.py WIDTH HEIGHT")
routers = list(itertools.product(range(int(sys.argv[1])), range(int(sys.argv[2]))))
# All rows are made before any is printed, so that a crash leaves no partial table to be checked.
rows = [
    (name(at), name(dest), name(to), vc)
    for at, dest in itertools.permutations(routers, 2)
    for to, vc in route(at, dest)
]
csv.writer(sys.stdout).writerows([("at", "dest", "next", "vc")] + rows)
