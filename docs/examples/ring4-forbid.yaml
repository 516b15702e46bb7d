# The ring of ring4.yaml with one turn prohibited in each cycle. It is safe, and
# no route is longer: 0 reaches 2 through 3, and 2 reaches 0 through 3.
name: ring of four, repaired
topology:
  nodes: [0, 1, 2, 3]
  links:
    - c1: 0 -> 1
    - c2: 1 -> 2
    - c3: 2 -> 3
    - c4: 3 -> 0
    - c5: 0 -> 3
    - c6: 3 -> 2
    - c7: 2 -> 1
    - c8: 1 -> 0
routing: minimal
forbid:
  - c1 to c2
  - c7 to c8
expect: safe
