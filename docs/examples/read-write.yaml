# Three classes on two virtual networks: neither a read nor a write waits for the other.
topology: mesh:3x3
routing: xy
classes:
  - {name: read, causes: reply, network: requests}
  - {name: write, causes: reply, network: requests}
  - {name: reply, to: sender, network: replies}
expect: safe
simulate: {load: 0.05, cycles: 1000, seed: 1}
