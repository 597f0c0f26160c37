def field(number, content):
    return bytes([number << 3 | 2, len(content)]) + content


def tensor(name):
    return field(1, name) + field(2, field(1, b"\x08\x01"))


# The protocol buffer of a model with one operator.
node = field(1, b"x") + field(2, b"y") + field(4, b"Relu")
graph = field(1, node) + field(2, b"graph") + field(11, tensor(b"x")) + field(12, tensor(b"y"))
MODEL = b"\x08\x08" + field(7, graph) + field(8, b"\x10\x0d")
