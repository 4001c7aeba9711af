# One image for the API, the workers and the commands. docs/deployment.md says how it is used.
FROM python:3.15-slim AS base
# PDFs take the system's fonts for scripts other than Latin.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-noto-cjk fonts-noto-core libarchive-tools \
    && rm -rf /var/lib/apt/lists/*

FROM base AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md ./
# An index with PyTorch's CPU build makes the image several GB smaller.
ARG PIP_EXTRA_INDEX_URL
# The dependencies come first, so that a change to the code does not fetch them again.
RUN python3 -m venv /opt/headscarp \
    && python3 -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' >requirements.txt \
    && /opt/headscarp/bin/pip install --no-cache-dir --constraint requirements.lock --requirement requirements.txt
COPY . .
RUN /opt/headscarp/bin/pip install --no-cache-dir --no-deps .

FROM base
RUN useradd --uid 10001 --user-group --home-dir /data headscarp && install -d -o headscarp -g headscarp -m 700 /data
COPY --from=build /opt/headscarp /opt/headscarp
ENV PATH=/opt/headscarp/bin:$PATH HEADSCARP_DATA_DIR=/data NUMBA_CACHE_DIR=/data/kernels
USER 10001:10001
EXPOSE 8000
CMD ["headscarp", "api", "--host", "0.0.0.0"]
