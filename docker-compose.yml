name: hedgerow

x-hedgerow: &hedgerow
  restart: unless-stopped
  init: true
  # Keys for remote models, and anything else that models.yaml names.
  env_file:
    - path: .env
      required: false
  environment:
    HEDGEROW_DATABASE_URL: postgresql://hedgerow@postgres/hedgerow
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env; there is no default}
    HEDGEROW_BASE_URL: ${HEDGEROW_BASE_URL:-http://127.0.0.1:8000}
    HEDGEROW_LOG_FORMAT: json
    # Only this host and the other services can reach the web server.
    HEDGEROW_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy

x-worker-health: &worker-health
  # A worker touches its file each time that it has looked in the database for jobs.
  test: ["CMD-SHELL", "find /data/workers/$$HOSTNAME -mmin -1 | grep -q ."]
  interval: 30s
  timeout: 5s
  start_period: 60s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: hedgerow
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "hedgerow"]
      interval: 5s
      timeout: 5s
      retries: 12

  web:
    <<: *hedgerow
    build: { context: ., target: web }
    command: ["serve", "--host", "0.0.0.0", "--port", "8000", "--workers", "2"]
    ports:
      - "127.0.0.1:8000:8000"
    stop_grace_period: 15s
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/healthz")
      interval: 10s
      timeout: 5s
      start_period: 30s

  worker:
    <<: *hedgerow
    build: { context: ., target: worker }
    hostname: worker
    command: ["worker", "--name", "worker"]
    healthcheck: *worker-health

  gpu-worker:
    <<: *hedgerow
    profiles: [gpu]
    build: { context: ., target: gpu-worker }
    hostname: gpu-worker
    command: ["worker", "--name", "gpu-worker", "--gpu"]
    healthcheck: *worker-health
    deploy: &gpu
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu] }

  caddy:
    image: caddy:2
    profiles: [tls]
    restart: unless-stopped
    environment:
      HEDGEROW_BASE_URL: ${HEDGEROW_BASE_URL:-}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:2019/config/"]
      interval: 30s
      timeout: 5s

  vllm:
    image: vllm/vllm-openai:${VLLM_VERSION:-latest}
    profiles: [vllm]
    restart: unless-stopped
    command: ["${VLLM_MODEL:-}", "--served-model-name", "served"]
    environment:
      HF_TOKEN: ${HF_TOKEN:-}
    ipc: host
    volumes:
      - vllm:/root/.cache
    healthcheck:
      test: ["CMD", "curl", "--fail", "--silent", "http://127.0.0.1:8000/health"]
      interval: 30s
      timeout: 5s
      start_period: 20m
    deploy: *gpu

volumes:
  caddy:
  vllm:
  data:
  postgres:
