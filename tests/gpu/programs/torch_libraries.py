"""cuDNN, NCCL and cuSPARSELt, which a toolkit does not have, and cuFile."""

import tempfile

import torch

torch.manual_seed(0)
torch.backends.cudnn.deterministic = True
images = torch.randn(4, 8, 16, 16, device="cuda", requires_grad=True)
torch.nn.Conv2d(8, 8, 3).cuda()(images).square().sum().backward()
print(f"cudnn={images.grad.sum().item()!r}")

with tempfile.TemporaryDirectory() as directory:
    torch.distributed.init_process_group("nccl", f"file://{directory}/store", rank=0, world_size=1)
    values = torch.arange(8.0, device="cuda")
    torch.distributed.all_reduce(values)
    print(f"nccl={values.tolist()} {torch.cuda.nccl.version()}")
    torch.distributed.destroy_process_group()

sparse = torch.tensor([0, 0, 1, 2], device="cuda").tile(128, 32).half()
print(f"cusparseLt={torch._cslt_sparse_mm(torch._cslt_compress(sparse), sparse.t()).float().sum().item()}")
