import torch

torch.manual_seed(0)
model = torch.nn.Sequential(
    torch.nn.Conv1d(1, 4, 3), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(24, 1)
)
optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
inputs = torch.randn(64, 1, 8)
losses = []
for _ in range(100):
    optimiser.zero_grad()
    loss = torch.nn.functional.mse_loss(model(inputs), inputs.sum(2))
    loss.backward()
    optimiser.step()
    losses.append(loss.item())
assert losses[-1] < losses[0] / 20
assert not torch.cuda.is_available()
print(f"result={losses[-1]:.4f}")
