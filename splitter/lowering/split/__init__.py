"""coro-split: `steps` is the list, `template` makes the one graph, and `abi/` has what differs between the ABIs."""
