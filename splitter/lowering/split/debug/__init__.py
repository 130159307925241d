"""Debug info: a subprogram for each clone, variables located in the frame, and a type for the frame itself."""
