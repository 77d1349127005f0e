# Its context is the root of the checkout: docker build --file deploy/Dockerfile .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md .ci/constraints.txt ./
COPY crawler crawler
COPY middlewares middlewares
COPY pipelines pipelines
COPY proxies proxies
RUN python -m venv /opt/treadlight \
    && /opt/treadlight/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/treadlight /opt/treadlight
RUN useradd --uid 10001 --create-home --home-dir /var/lib/treadlight treadlight
ENV PATH=/opt/treadlight/bin:$PATH PYTHONUNBUFFERED=1
USER treadlight
WORKDIR /var/lib/treadlight
ENTRYPOINT ["treadlight"]
CMD ["crawl", "site", "-a", "watch=1"]
