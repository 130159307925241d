"""How cases fare from one toolchain to the next."""
