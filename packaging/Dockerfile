# Not tested: no Docker engine was at hand. From the repository's root:
#   docker build -f packaging/Dockerfile -t lenswork .
#   docker run --network host -v "$PWD/examples/parts:/project" -v lenswork-data:/data lenswork
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# Python is for the tasks of procedures.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates python3 && rm -r /var/lib/apt/lists/* \
    && useradd --system lenswork && install -d -o lenswork /data
COPY --from=build /source/target/release/lenswork /usr/local/bin/
USER lenswork
WORKDIR /project
ENTRYPOINT ["lenswork"]
CMD ["serve", "--data", "/data"]
