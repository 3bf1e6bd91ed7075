"""From texts to a model's vectors: tokens, windows, batches and devices."""

from senselens.encoder.encoder import Encoder
from senselens.encoder.pooling import Pooled, pool, pool_uses
from senselens.encoder.windows import Reading, Window

__all__ = ["Encoder", "Pooled", "Reading", "Window", "pool", "pool_uses"]
