"""Both runtimes beside their peers. Run: python -m benchmarks.node MODEL DATASET"""
