# One image for the server and the workers. docs/team.md says how to run it.
FROM python:3.11-slim-trixie

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore

COPY pyproject.toml README.md /source/
COPY splitter /source/splitter
COPY templates /source/templates
COPY triage /source/triage
RUN pip install /source

# The toolchains belong to root and are found on PATH, so no volume hides them and no run can change them.
# Where a release has no opt, the link goes to its libLLVM.
ARG LLVM_VERSIONS="15 16 17 18 19 20 21 22 23"
ARG CLANG_VERSIONS="16 17 18 19 20 21 22 23"
RUN export COROTRIAGE_HOME=/opt/llvm RATTLER_CACHE_DIR=/tmp/packages \
    && corotriage toolchains install --clang $CLANG_VERSIONS \
    && corotriage toolchains install $LLVM_VERSIONS \
    && for prefix in /opt/llvm/toolchains/installed/opt-*; do \
        ln -s "$(ls "$prefix"/bin/opt "$prefix"/lib/libLLVM.so.* 2>&- | head -n 1)" "/usr/local/bin/${prefix##*/}"; done \
    && for major in $CLANG_VERSIONS; do \
        ln -s "/opt/llvm/toolchains/installed/opt-$major/bin/clang" "/usr/local/bin/clang-$major"; done \
    && chmod a+rx /opt/llvm \
    && rm -rf /tmp/packages /opt/llvm/store.sqlite3*

RUN useradd --uid 10001 --home-dir /data --no-create-home corotriage \
    && install -d -o corotriage -g corotriage -m 700 /data

USER 10001
ENV COROTRIAGE_HOME=/data
WORKDIR /data
EXPOSE 8000
CMD ["corotriage", "serve", "--host", "0.0.0.0", "--port", "8000"]
