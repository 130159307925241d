# corotriage for a team. It starts only once .env holds its address and two secrets: see docs/team.md.
name: corotriage

x-shared: &shared
  DATABASE_URL: postgres://corotriage@postgres:5432/corotriage
  PGPASSWORD: ${POSTGRES_PASSWORD:?put one in .env, from openssl rand -hex 32}
  CELERY_BROKER_URL: redis://:${REDIS_PASSWORD:?put one in .env, from openssl rand -hex 32}@redis:6379/0

# The sandbox is Landlock, which needs no capability and which Docker's default system call filter allows.
x-corotriage: &corotriage
  build: .
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: ["/tmp:exec"]  # where COROTRIAGE_EXECUTE builds its programs
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *corotriage
    command: [corotriage, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *shared
      COROTRIAGE_URL: ${COROTRIAGE_URL:?put the address that people will use in .env, such as https://triage.example.com}
      COROTRIAGE_PROXY: ${COROTRIAGE_PROXY:-}
    ports: ["${COROTRIAGE_LISTEN:-127.0.0.1:8000}:8000"]  # for a TLS proxy on this machine
    volumes: ["web:/data"]  # the secret key, made on first start
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/health')"]
      interval: 30s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *corotriage
    command: [corotriage, worker]
    environment: *shared
    volumes: ["worker:/data"]  # toolchains that were added or installed later
    healthcheck:
      test: [CMD, corotriage, status, --require-worker]
      interval: 60s
      timeout: 30s
      start_period: 60s

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: corotriage
      POSTGRES_DB: corotriage
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put one in .env, from openssl rand -hex 32}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP: while the image sets the database up, a temporary server answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, corotriage]
      interval: 5s
      timeout: 5s
      start_period: 60s

  # Only a doorbell: it saves nothing, and nothing is lost with it.
  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?put one in .env, from openssl rand -hex 32}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put one in .env, from openssl rand -hex 32}
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s
      timeout: 5s

volumes:
  web:
  worker:
  postgres:
