# The paths turn from Y to X, and unicast from X to Y. On one VC they deadlock.
topology: mesh:3x3
routing: xy
multicast:
  method: two-path
  ejection: 2
expect: {deadlock: unsafe}
