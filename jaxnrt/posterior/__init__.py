"""What both back ends share: the priors, and what is kept of the draws. No JAX or numba."""
