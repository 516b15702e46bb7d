topology: mesh:2x2
endpoints:
  - {name: a0, at: "(0,0)"}
  - {name: a1, at: "(0,0)"}
  - {name: b0, at: "(1,0)"}
  - {name: b1, at: "(1,0)"}
  - {name: c0, at: "(0,1)"}
  - {name: c1, at: "(0,1)"}
  - {name: d0, at: "(1,1)"}
  - {name: d1, at: "(1,1)"}
routing:
  verilog: [second_local.v]
  top: second_local
  ports: [local0, local1, +x, -x, +y, -y]
  parameters: {IN: p.in_port}
  inputs: {x: p.x, y: p.y, tx: p.dest.x, ty: p.dest.y, endpoint: p.address.endswith("1")}
  take: port == dir
