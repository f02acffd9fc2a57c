# From the project's root; docs/cloud.md has more.
#   docker build -f deploy/Dockerfile -t mscred .
#   docker build -f deploy/Dockerfile -t mscred-sagemaker --target sagemaker .

FROM debian:12-slim AS build
WORKDIR /src
COPY packages.txt ./
COPY scripts/install.sh scripts/
RUN scripts/install.sh build
COPY . .
RUN cmake -S . -B build -G Ninja -DMSCRED_CUDA=OFF \
    && cmake --build build --target mscred \
    && strip build/bin/mscred \
    && deploy/linked-packages.sh build/bin/mscred >>packages.txt

FROM debian:12-slim AS program
COPY --from=build /src/packages.txt /usr/share/mscred/
COPY --from=build /src/scripts/install.sh /usr/share/mscred/scripts/
RUN /usr/share/mscred/scripts/install.sh image && rm -r /var/lib/apt/lists/*
COPY --from=build /src/build/bin/mscred /usr/local/bin/
EXPOSE 8080

# SageMaker adds the argument train or serve. Its folders under /opt/ml belong to root.
FROM program AS sagemaker
LABEL com.amazonaws.sagemaker.capabilities.accept-bind-to-port=true
ENTRYPOINT ["mscred", "sagemaker"]
CMD ["serve"]

FROM program AS server
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin mscred \
    && install -d -o mscred -g mscred /models /data
USER 10001
VOLUME /data
ENTRYPOINT ["mscred"]
CMD ["serve", "--models", "/models", "--data", "/data", "--host", "0.0.0.0"]
