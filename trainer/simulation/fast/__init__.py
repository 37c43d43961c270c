"""The built-in engine: the whole fibre model, stepped for many ground motions at once in SIMD lanes."""
