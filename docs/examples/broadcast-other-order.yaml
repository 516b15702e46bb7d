# A YX tree beside XY unicast makes every turn, so cut-through does not save it.
topology: mesh:2x2
routing: xy
switching: cut-through
multicast:
  method: tree
  order: yx
expect: {deadlock: unsafe}
