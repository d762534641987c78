"""Quality and speed measurements. Run each as a module from the checkout: python -m benchmarks.compare --help."""
