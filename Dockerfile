FROM python:3.12-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/evoweb \
    && /opt/evoweb/bin/pip install --no-cache-dir --only-binary :all: --constraint requirements.txt .

FROM python:3.12-slim
COPY --from=build /opt/evoweb /opt/evoweb
RUN useradd --uid 1000 evoweb && install --directory --owner evoweb --mode 700 /data
# The installation is read-only, so compiled kernels are cached beside the data.
ENV PATH=/opt/evoweb/bin:$PATH EVOWEB_HOME=/data NUMBA_CACHE_DIR=/data/kernels
USER evoweb
VOLUME /data
WORKDIR /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["evoweb"]
CMD ["up", "--host", "0.0.0.0"]
