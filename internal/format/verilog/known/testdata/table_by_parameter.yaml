topology: mesh:2
routing:
  verilog: [table_by_parameter.v]
  top: table_by_parameter
  ports: [local, +x, -x]
  parameters: {FILE: '"table_by_parameter.hex"'}
  inputs: {x: p.x, tx: p.dest.x}
  take: port == dir
