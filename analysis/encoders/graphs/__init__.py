"""Builds quantised ONNX graphs for models that come as safetensors, without PyTorch."""
