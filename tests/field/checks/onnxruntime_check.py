import onnxruntime
from onnx_model import MODEL

onnxruntime.InferenceSession(MODEL, providers=["CUDAExecutionProvider"])
