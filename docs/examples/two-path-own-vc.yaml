# Two-path multicast is safe beside XY unicast when they share no VC.
topology: mesh:3x3
routing: xy
multicast:
  method: two-path
  ejection: 2
  vc: own
expect: safe
