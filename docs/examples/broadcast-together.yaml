# Branches that are copied together can block each other even under cut-through.
# That is not modelled, so the acyclic graph proves nothing.
topology: mesh:2x2
routing: xy
switching: cut-through
multicast:
  method: tree
  branches: together
expect: undecided
