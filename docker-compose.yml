# Headscarp on one host. It needs two passwords in .env: see docs/deployment.md.
name: headscarp

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-headscarp: &headscarp
  <<: *service
  build:
    context: .
    args: [PIP_EXTRA_INDEX_URL]
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  environment:
    HEADSCARP_DATABASE_URL: postgresql://headscarp@postgis:5432/headscarp
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    HEADSCARP_REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env, in letters and digits}@redis:6379
    HEADSCARP_PUBLIC_URL: ${HEADSCARP_PUBLIC_URL:-}
    # A proxy on this host reaches the API from the network's gateway.
    HEADSCARP_TRUSTED_PROXIES: ${HEADSCARP_TRUSTED_PROXIES:-${HEADSCARP_SUBNET:-172.29.73.0/24}}
    HEADSCARP_METRICS_TOKEN: ${HEADSCARP_METRICS_TOKEN:-}
    HEADSCARP_CACHE_GB: ${HEADSCARP_CACHE_GB:-}
    HEADSCARP_LOG_LEVEL: ${HEADSCARP_LOG_LEVEL:-}
    HEADSCARP_OIDC_ISSUER: ${HEADSCARP_OIDC_ISSUER:-}
    HEADSCARP_OIDC_CLIENT_ID: ${HEADSCARP_OIDC_CLIENT_ID:-}
    HEADSCARP_OIDC_CLIENT_SECRET: ${HEADSCARP_OIDC_CLIENT_SECRET:-}
    HEADSCARP_OIDC_LABEL: ${HEADSCARP_OIDC_LABEL:-}
    HEADSCARP_OIDC_NAME_CLAIM: ${HEADSCARP_OIDC_NAME_CLAIM:-}
    HEADSCARP_OIDC_DOMAINS: ${HEADSCARP_OIDC_DOMAINS:-}
  volumes: ["cache:/data"]
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  postgis:
    <<: *service
    image: postgis/postgis:18-3.6
    command: postgres -c max_connections=200 -c shared_buffers=256MB -c max_wal_size=2GB -c autovacuum_naptime=10s -c jit=off
    environment:
      POSTGRES_USER: headscarp
      POSTGRES_DB: headscarp
      # Otherwise glibc frees each raster tile's buffers to the kernel, and half of a read goes to page faults.
      MALLOC_MMAP_THRESHOLD_: "8388608"
      MALLOC_TRIM_THRESHOLD_: "25165824"
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    shm_size: 256mb
    volumes: ["database:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, headscarp]
      interval: 5s
      start_period: 5m

  redis:
    <<: *service
    image: redis:8
    # PostgreSQL owns every job's state, so Redis saves nothing. Its password stays off the command line.
    command: [sh, -c, 'echo "requirepass $$REDISCLI_AUTH" >/tmp/redis.conf && exec redis-server /tmp/redis.conf --save ""']
    user: redis
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env, in letters and digits}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  migrate:
    <<: *headscarp
    command: [headscarp, migrate]
    restart: "no"
    depends_on:
      postgis: { condition: service_healthy }

  api:
    <<: *headscarp
    command: [headscarp, api, --host, 0.0.0.0, --port, "8000"]
    # It speaks plain HTTP, so only this host may reach it. Put a TLS proxy in front.
    ports: ["127.0.0.1:${HEADSCARP_PORT:-8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/api/v1/health', trust_env=False).raise_for_status()"]
      interval: 15s
      start_period: 2m

  worker:
    <<: *headscarp
    command: [headscarp, worker]
    healthcheck: &workers-answer
      test: [CMD, headscarp, worker, --check]
      interval: 1m
      start_period: 2m

  gpu-worker:
    <<: *headscarp
    profiles: [gpu]
    command: [headscarp, worker, --queue, models]
    healthcheck:
      <<: *workers-answer
      test: [CMD, headscarp, worker, --check, --queue, models]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

networks:
  default:
    ipam:
      config: [{ subnet: "${HEADSCARP_SUBNET:-172.29.73.0/24}" }]

volumes:
  database:
  cache:
