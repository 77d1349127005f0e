# Postgres, Redis, two workers that watch, and the dashboard. See docs/install.md.
name: treadlight

x-treadlight: &treadlight
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  environment: &environment
    TREADLIGHT_CONFIG: /etc/treadlight/treadlight.yaml
    TREADLIGHT_SECRET_KEY: ${TREADLIGHT_SECRET_KEY:?set it in deploy/.env}
    STATE_DIR: /var/lib/treadlight
    DATABASE_URL: postgresql://treadlight@postgres:5432/treadlight
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in deploy/.env}@redis:6379/0
  volumes:
    # The folder, not the file: an editor replaces a file, and its mount would keep the old one.
    - ./config:/etc/treadlight:ro
    - state:/var/lib/treadlight
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  worker:
    <<: *treadlight
    command: [crawl, site, -a, watch=1]
    # Time to finish what is in flight.
    stop_grace_period: 90s
    deploy:
      replicas: 2

  serve:
    <<: *treadlight
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *environment
      TREADLIGHT_ADMIN_TOKEN: ${TREADLIGHT_ADMIN_TOKEN:?set it in deploy/.env}
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8000/health")
      interval: 30s
      timeout: 10s
      start_period: 30s

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: treadlight
      POSTGRES_DB: treadlight
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while the image makes the database, a passing server answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, treadlight]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?set it in deploy/.env}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in deploy/.env}
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 12

volumes:
  state:
  postgres:
  redis:
