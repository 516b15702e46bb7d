topology: uniring:2
routing:
  verilog: [one_way.v]
  top: one_way
  ports: [local, +x, -x]
  inputs: {x: p.x, tx: p.dest.x}
  take: req[port]
