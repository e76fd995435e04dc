FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/worldream \
    && /opt/worldream/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 1000 --create-home worldream && install -d -o worldream /data
COPY --from=build /opt/worldream /opt/worldream
# The cache holds the embedder, which would otherwise be downloaded for each new container.
ENV PATH=/opt/worldream/bin:$PATH WORLDREAM_DATA_DIR=/data XDG_CACHE_HOME=/data/cache
USER 1000
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["worldream"]
CMD ["serve", "--host", "0.0.0.0"]
