# Multicast and unicast both only climb or only descend one Hamiltonian order,
# and each direction has its ejection channel. It is safe.
topology: mesh:3x3
routing: hamiltonian
multicast:
  method: two-path
  ejection: 2
expect: safe
