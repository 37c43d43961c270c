"""Records and datasets streamed through a node, and compared with the host."""
