"""The pure steps of `samplers` as chains for the driver: compiled chunks, buffers, averages."""
