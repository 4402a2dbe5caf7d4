# The site, its workers, PostgreSQL and Redis. docs/deployment.md says what goes in .env.
name: evoweb

x-evoweb: &evoweb
  build: .  # each service tags an image of its own: two builds of one tag collide
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  volumes:
    - data:/data
  environment:
    DATABASE_URL: postgresql://evoweb:${POSTGRES_PASSWORD:?set it in .env}@postgres/evoweb
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    EVOWEB_URL: ${EVOWEB_URL:-}
    EVOWEB_LOG_LEVEL: info

services:
  web:
    <<: *evoweb
    command: [up, --host, 0.0.0.0, --workers, "0"]
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  worker:
    <<: *evoweb
    command: [worker]
    deploy:
      replicas: ${WORKERS:-2}
      resources:
        limits:
          memory: ${WORKER_MEMORY:-4g}
    healthcheck:
      test: [CMD, evoweb, worker, --check]
      interval: 60s
      start_period: 60s
    depends_on:
      web: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    # The default compression costs the server more than evolving an island costs a worker.
    command: [postgres, -c, max_connections=300, -c, max_wal_size=4GB, -c, default_toast_compression=lz4]
    environment:
      POSTGRES_USER: evoweb
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    ports:
      - ${LAN_ADDRESS:-127.0.0.1}:5432:5432
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, evoweb]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    # It carries only wake-ups, so it keeps nothing on disk.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    ports:
      - ${LAN_ADDRESS:-127.0.0.1}:6379:6379
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 12

volumes:
  data:
  postgres:
