description: >-
  The edges of the last two dimensions of the cube each go a quarter of the way
  round the ring. Their routes overlap, and together they close a cycle.
topology: ring:16
routing: minimal
traffic: hypercube
placement: interleaved
expect: {deadlock: unsafe}
