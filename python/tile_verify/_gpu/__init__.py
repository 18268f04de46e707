"""The simulated GPU under PyTorch and Triton."""
