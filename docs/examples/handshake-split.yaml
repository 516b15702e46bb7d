# The handshake of a blocking send, with the three virtual networks that it needs.
topology: mesh:3x3
routing: xy
classes:
  - {name: request, causes: ready, network: 0}
  - {name: ready, to: sender, causes: data, network: 1}
  - {name: data, to: sender, network: 2}
expect: safe
simulate: {load: 0.05, cycles: 1000, seed: 1}
