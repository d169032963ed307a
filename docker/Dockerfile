# Build from the root of the repository:
#   docker build -f docker/Dockerfile --target cpu -t jaxnrt .
#   docker build -f docker/Dockerfile --target cuda -t jaxnrt:cuda .

FROM python:3.13-slim AS base
COPY pyproject.toml README.md /source/
COPY jaxnrt /source/jaxnrt
RUN pip install --no-cache-dir /source
# Both folders are open to all, since `docker run --user` may name any user.
RUN useradd --create-home --uid 1000 jaxnrt && mkdir --mode 1777 /cache /data
ENV XDG_CACHE_HOME=/cache
WORKDIR /data
# `docker stop` then acts as Ctrl-C, on which a fit saves its work.
STOPSIGNAL SIGINT
ENTRYPOINT ["jaxnrt"]
CMD ["--help"]

# JAX's wheels bring the CUDA libraries, and the host brings the driver.
FROM base AS cuda
RUN pip install --no-cache-dir "jax[cuda13]"
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000:1000

FROM base AS cpu
USER 1000:1000
