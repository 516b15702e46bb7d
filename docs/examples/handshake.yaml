# A blocking send: the sender asks, the receiver says that it is ready, and the data follows.
# Each message waits for the next, so two virtual networks are too few.
topology: mesh:3x3
routing: xy
classes:
  - {name: request, causes: ready, network: forth}
  - {name: ready, to: sender, causes: data, network: back}
  - {name: data, to: sender, network: forth}
expect: {deadlock: unsafe}
