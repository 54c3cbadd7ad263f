"""Timings and simulations. Run each as `python -m benchmarks.NAME`."""
