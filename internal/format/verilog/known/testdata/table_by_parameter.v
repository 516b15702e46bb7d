// A table whose file is named by a parameter. Right.
module table_by_parameter #(parameter FILE = "") (input x, tx, output [1:0] dir);
  reg [1:0] rows [0:3];
  initial if (FILE != "") $readmemh(FILE, rows);
  assign dir = rows[{x, tx}];
endmodule
