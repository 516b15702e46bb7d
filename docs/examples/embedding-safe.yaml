description: >-
  All-pairs traffic deadlocks this torus. A ring laid along a Hamiltonian cycle sends
  only to neighbours, so no packet holds one link while it waits for another.
topology: torus:5x5
routing: minimal
traffic: ring
placement: hamiltonian
expect: safe
