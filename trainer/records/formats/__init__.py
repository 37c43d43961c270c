"""The strong-motion agencies' file formats. Each module has a `SIGNATURE` and a `read`."""
