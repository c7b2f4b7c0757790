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
    build: { context: ., target: worker }
    hostname: gpu-worker
    command: ["worker", "--name", "gpu-worker"]
    healthcheck: *worker-health
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu] }

volumes:
  data:
  postgres:
