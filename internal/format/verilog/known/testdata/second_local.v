// One instance for each input. Packets from the second endpoint go y first, and the others x first.
module second_local #(parameter IN = 0) (
  input        x, y, tx, ty, endpoint,
  output [2:0] dir                         // 0 and 1 local, 2 +x, 3 -x, 4 +y, 5 -y
);
  wire y_first = IN == 1 || IN >= 4;       // BUG: the two orders share a VC
  assign dir = ty != y && (y_first || tx == x) ? 4 + y : tx != x ? 2 + x : endpoint;
endmodule
