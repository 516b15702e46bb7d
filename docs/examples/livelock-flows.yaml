# A livelock that new traffic keeps up. Two sources send to node 2 whenever they can.
# Under youngest-first a packet that has lost once loses to every later one, and its age
# grows with the run. Under oldest-first it stays small. That bounds the time in the network
# only: a source still starves, until the other is throttled.
#
#   cdg sim livelock-flows.yaml
#   cdg sim livelock-flows.yaml --priority youngest-first,oldest-first
#   cdg sim livelock-flows.yaml --priority oldest-first --injection throttle
topology: ring:6
routing: deflection
priority: youngest-first
pattern:
  - 0 -> 2
  - 1 -> 2
load: 1
expect: {livelock: undecided, starvation: undecided}
