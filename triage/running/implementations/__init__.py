"""How each kind of implementation runs a pipeline."""
