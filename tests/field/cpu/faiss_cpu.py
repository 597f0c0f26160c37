import faiss
import numpy

points = numpy.random.default_rng(0).random((200, 16), dtype="float32")
index = faiss.IndexFlatL2(16)
index.add(points)
print(f"result={index.search(points[:2], 3)[1].tolist()} with {faiss.get_num_gpus()} GPUs")
