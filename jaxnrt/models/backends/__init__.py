"""The back ends that a fit can run on. Each is imported only when it is chosen."""
