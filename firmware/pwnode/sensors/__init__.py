"""From two accelerometers' FIFOs to one stream of samples on the board's clock."""
