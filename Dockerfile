FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/ ./cmd/...

# The image has no Postgres: api and runner use BALLAST_DATABASE_URL, as in compose.yaml.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/ /usr/local/bin/
COPY LICENSE /usr/share/doc/ballast/
# No one outside can reach a container's loopback. api still needs TLS, a proxy or BALLAST_PLAIN_HTTP.
ENV BALLAST_LISTEN=0.0.0.0:8080
EXPOSE 8080
CMD ["api"]
