"""Two small networks and their training, the same on any device."""

import torch
from torch import nn

STEPS = 20


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(256, 128)
        self.layers = nn.Sequential(
            *(nn.TransformerEncoderLayer(128, 4, 512, dropout=0, activation="gelu", batch_first=True) for _ in range(2))
        )
        self.head = nn.Linear(128, 256)

    def forward(self, tokens):
        return self.head(self.layers(self.embedding(tokens))).flatten(0, 1)

    @staticmethod
    def batch():
        tokens = torch.randint(256, (8, 64))
        return tokens, (tokens + 1) % 256


class ConvNet(nn.Sequential):
    def __init__(self):
        super().__init__(
            *(nn.Conv2d(3, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Conv2d(16, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU(), nn.AdaptiveAvgPool2d(2)),
            *(nn.Flatten(), nn.Linear(128, 10)),
        )

    @staticmethod
    def batch():
        return torch.randn(16, 3, 32, 32), torch.randint(10, (16,))


def training(kind, device, wrap=lambda model: model, rank=0, ranks=1):
    """Yields the loss of each step on this rank's share of the batch."""
    torch.manual_seed(1)
    model = wrap(kind().to(device))
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for _ in range(STEPS):
        inputs, targets = (each.chunk(ranks)[rank].to(device) for each in kind.batch())
        loss = nn.functional.cross_entropy(model(inputs), targets.flatten())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        yield loss.item()
