"""From text to objects: tokens, then types, constants and attributes, then instructions, bodies and headers."""
