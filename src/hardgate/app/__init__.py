"""One module a command: wires the other packages together."""
