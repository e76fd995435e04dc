x-worldream: &worldream
  build: .
  restart: unless-stopped
  env_file: .env # any other setting
  environment:
    DATABASE_URL: postgres://worldream:${POSTGRES_PASSWORD:?Put it in .env}@database/worldream
    CELERY_BROKER_URL: redis://broker/0
    WORLDREAM_URL: ${WORLDREAM_URL:-http://localhost:8000}
    # The port is open to this machine alone, so whoever reaches it is your proxy.
    WORLDREAM_PROXY: "*"
  # A model on this machine is at http://host.docker.internal:PORT/v1.
  extra_hosts: ["host.docker.internal:host-gateway"]
  volumes: [data:/data]
  depends_on:
    database: {condition: service_healthy}
    broker: {condition: service_healthy}

services:
  web:
    <<: *worldream
    command: [serve, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 60s
  worker:
    <<: *worldream
    command: [worker]
  beat:
    <<: *worldream
    command: [beat]
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: worldream
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put it in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, worldream]
      interval: 5s
  broker:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # it holds nothing that cannot be made again
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  database:
