"""Random draws, token allocation and fields on a graph. Pure JAX; knows no model."""
