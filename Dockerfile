FROM python:3.11-slim-bookworm AS base
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1 HEDGEROW_HOME=/data HF_HOME=/data/huggingface
RUN useradd --create-home hedgerow && install -d -o hedgerow /data
COPY . /src
WORKDIR /data
ENTRYPOINT ["hedgerow"]

FROM base AS worker
RUN pip install --constraint /src/constraints.txt "/src[models]"
USER hedgerow
CMD ["worker"]

FROM base AS web
RUN pip install --constraint /src/constraints.txt /src
USER hedgerow
EXPOSE 8000
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
