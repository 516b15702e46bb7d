# Binomial trees in the order of e-cube routing are safe under cut-through.
topology: hypercube:3
routing: e-cube
switching: cut-through
multicast: tree
expect: safe
