# Postgres, the API and two runners on one machine. See docs/guides/operations.md.
name: ballast

x-ballast: &ballast
  build: .
  restart: unless-stopped
  read_only: true
  volumes: [/tmp] # where a large upload waits
  stop_grace_period: 30s
  environment:
    BALLAST_DATABASE_URL: postgres://ballast@postgres:5432/ballast
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    BALLAST_SECRET_KEY: ${BALLAST_SECRET_KEY:?set BALLAST_SECRET_KEY in .env to the output of openssl rand -base64 32}
    BALLAST_MEMORY_PERCENT: "25" # for the API and each runner, which leaves a quarter for Postgres
    BALLAST_LOG_FORMAT: json
    BALLAST_METRICS_LISTEN: ":9090"
  depends_on:
    postgres: {condition: service_healthy}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: ballast
      POSTGRES_PASSWORD: *password
    # A failed statement's log entry would otherwise hold users' data.
    command: [postgres, -c, log_error_verbosity=terse]
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, ballast]
      interval: 2s
      retries: 30

  api:
    <<: *ballast
    # Plain HTTP, because the port is published on the host's loopback alone.
    command: [api, --plain-http]
    ports: ["127.0.0.1:8080:8080"]

  runner:
    <<: *ballast
    command: [runner]
    deploy: {replicas: 2}

volumes:
  postgres:
