"""Writes a language model with one layer of random weights, and a token for each byte."""

import math
import random
import struct
import sys

WIDTH = 32
TOKENS = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]


def text(value):
    return struct.pack("<Q", len(value)) + value.encode()


def array(kind, items):
    return struct.pack("<IIQ", 9, kind, len(items)) + b"".join(items)


numbers = {"context_length": 256, "embedding_length": WIDTH, "feed_forward_length": WIDTH, "block_count": 1}
fields = {f"llama.{key}": struct.pack("<II", 4, value) for key, value in numbers.items()}
fields["llama.attention.head_count"] = struct.pack("<II", 4, 1)
fields["llama.attention.layer_norm_rms_epsilon"] = struct.pack("<If", 6, 1e-5)
fields["general.architecture"] = fields["tokenizer.ggml.model"] = struct.pack("<I", 8) + text("llama")
fields["tokenizer.ggml.tokens"] = array(8, [text(token) for token in TOKENS])
fields["tokenizer.ggml.token_type"] = array(5, [struct.pack("<i", kind) for kind in [2, 3, 3, *[6] * 256]])

matrices = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]
shapes = {f"blk.0.{name}": (WIDTH, WIDTH) for name in matrices}
shapes |= dict.fromkeys(["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"], (WIDTH,))
shapes |= dict.fromkeys(["token_embd", "output"], (WIDTH, len(TOKENS)))

head = b"GGUF" + struct.pack("<IQQ", 3, len(shapes), len(fields))
head += b"".join(text(key) + value for key, value in fields.items())
weights = b""
random.seed(0)
for name, shape in shapes.items():
    head += text(f"{name}.weight") + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, 0, len(weights))
    weights += b"".join(struct.pack("<f", random.gauss(0, 0.5)) for _ in range(math.prod(shape)))
sys.stdout.buffer.write(head + bytes(-len(head) % 32) + weights)
