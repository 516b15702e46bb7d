# A flawed dateline: safe on ring:3 to ring:5, and it deadlocks from ring:6 on.
topology: ring:6
routing: dateline-drop.star
expect: unsafe
