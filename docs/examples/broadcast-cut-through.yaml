# Under cut-through each branch is copied on its own. The tree makes only the
# turns of XY routing, so it is safe.
topology: mesh:2x2
routing: xy
switching: cut-through
multicast:
  method: tree
  branches: independent
expect: safe
