// Routing for a line. On a one-way ring there is no way back, even with two routers.
module one_way (input x, tx, output [2:0] req);
  assign req = {tx < x, tx > x, tx == x};
endmodule
