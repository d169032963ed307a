"""Keep compiled programs on disk, so that a second fit of a corpus starts sooner."""

LARGEST_CACHE_BYTES = 2**30


def cache_compiled_programs() -> None:
    """A folder that the user has given to JAX is left as it is."""
    import jax
    import pooch

    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(pooch.os_cache("jaxnrt") / "compiled"))
        jax.config.update("jax_compilation_cache_max_size", LARGEST_CACHE_BYTES)
