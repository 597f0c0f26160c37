import sys
from pathlib import Path

import numpy
import onnxruntime

sys.path.append(str(Path(__file__).parents[1] / "checks"))
from onnx_model import MODEL

session = onnxruntime.InferenceSession(MODEL, providers=["CUDAExecutionProvider", "CPUExecutionProvider"])
print(f"result={session.run(None, {'x': numpy.float32([-1, 2])})[0]} by {session.get_providers()}")
