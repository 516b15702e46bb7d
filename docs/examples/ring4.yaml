# The textbook ring: four routers, a channel each way between neighbours, and
# any shortest path. Each direction is a cycle of dependencies, so it deadlocks.
name: ring of four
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
# With this, check still reports the deadlock, but exits 0.
expect: {deadlock: unsafe}
