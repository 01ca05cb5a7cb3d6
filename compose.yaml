# Not yet run: see docs/deploy.md. Put POSTGRES_PASSWORD (letters and digits) and TRACEDOCK_PUBLIC_URL in `.env`.
services:
  tracedock:
    build: .
    restart: unless-stopped
    # For a proxy on this host, which does the TLS.
    ports: ["127.0.0.1:7410:7410"]
    volumes: ["data:/data"]
    stop_grace_period: 30s
    environment:
      TRACEDOCK_DATABASE: postgres://tracedock:${POSTGRES_PASSWORD:?}@postgres/tracedock
      TRACEDOCK_PUBLIC_URL: ${TRACEDOCK_PUBLIC_URL:-http://localhost:7410}
      TRACEDOCK_TRUST_PROXY: "true"
    depends_on:
      postgres: { condition: service_healthy }
  postgres:
    image: postgres:17
    restart: unless-stopped
    volumes: ["postgres:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: tracedock
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "tracedock"]
      interval: 2s
      retries: 30
volumes:
  data:
  postgres:
