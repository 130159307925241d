"""Plain function views, a file per subject. Each file lists its own URLs."""
