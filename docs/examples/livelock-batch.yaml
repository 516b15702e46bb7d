# A livelock with no new traffic. On a ring without buffers, every other node sends one
# packet one step up and another two steps up. The farther packet wins the link and the
# other is deflected, so the network repeats itself every 2 cycles and nothing arrives.
#
#   cdg sim livelock-batch.yaml
#   cdg sim livelock-batch.yaml --priority farthest-first,oldest-first,closest-first
topology: ring:6
routing: deflection
priority: farthest-first
pattern:
  - {from: 0, to: [1, 2]}
  - {from: 2, to: [3, 4]}
  - {from: 4, to: [5, 0]}
expect: {livelock: undecided, starvation: undecided}
