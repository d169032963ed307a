"""The host loop around the samplers: chunks, buffers and running averages."""
