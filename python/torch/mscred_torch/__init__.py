"""mscred's CPU and CUDA kernels as PyTorch operators and modules."""

from .functional import conv2d, conv_lstm, signature_matrices
from .model_file import ModelFile
from .modules import MSCRED, ConvLSTM

__all__ = ["MSCRED", "ConvLSTM", "ModelFile", "conv2d", "conv_lstm", "signature_matrices"]
