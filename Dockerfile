# Not yet run: see docs/deploy.md.
FROM rust:1.95-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package tracedock

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 tracedock && install -d -o tracedock /data
COPY --from=build /source/target/release/tracedock /usr/local/bin/
USER 10001
ENV TRACEDOCK_DATA=/data TRACEDOCK_LISTEN=0.0.0.0:7410
VOLUME /data
EXPOSE 7410
ENTRYPOINT ["tracedock"]
CMD ["serve"]
