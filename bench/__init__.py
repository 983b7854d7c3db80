"""gpuframe beside CV-CUDA, NPP, PyTorch, OpenCV and the hardware's limits: `python -m bench`."""
