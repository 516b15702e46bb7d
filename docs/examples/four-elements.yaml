description: A 4x4 switch fabric of four 2x2 elements. Every input reaches every output, but only 16 of the 24 permutations can be set.
topology:
  lines: 4
  elements: [[0, 1], [2, 3], [0, 2], [1, 3]]
routing: minimal
expect: safe
