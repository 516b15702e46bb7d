# Requests and replies each have a VC, so a reply never waits behind a request.
topology: mesh:3x3
routing: xy
vcs: 2
classes:
  - {name: request, causes: reply, vcs: [0]}
  - {name: reply, to: sender, vcs: [1]}
expect: safe
simulate: {load: 0.05, cycles: 1000, seed: 1}
