FROM python:3.11-slim-bookworm AS base
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1 HEDGEROW_HOME=/data HF_HOME=/data/huggingface
RUN useradd --create-home hedgerow && install -d -o hedgerow /data
COPY . /src
WORKDIR /data
ENTRYPOINT ["hedgerow"]

FROM base AS worker
# The usual build of torch brings gigabytes of CUDA libraries.
RUN pip install "uv>=0.8,<1" \
    && uv pip install --system --no-cache --compile-bytecode --torch-backend cpu \
        --constraint /src/constraints.txt "/src[models]" \
    && pip uninstall --yes uv
USER hedgerow
CMD ["worker"]

FROM base AS gpu-worker
RUN pip install --constraint /src/constraints.txt "/src[models]"
USER hedgerow
CMD ["worker", "--gpu"]

FROM base AS web
RUN pip install --constraint /src/constraints.txt /src
USER hedgerow
EXPOSE 8000
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
