"""Default pins for each board, and the hardware behind them."""
