# With one ejection channel, a worm going up and a worm going down can each hold
# the one that the other needs next.
topology: mesh:3x3
routing: hamiltonian
multicast:
  method: two-path
  ejection: 1
expect: {deadlock: unsafe}
