# shellcheck shell=bash
# Sourced by scripts/test: an S3 server, SeaweedFS, that lives as long as the script.

stop_s3() {
  [[ -n ${s3_process:-} ]] || return 0
  { kill -KILL "$s3_process" && wait "$s3_process"; } 2> /dev/null || true
  rm -rf "$s3_folder"
  s3_process=
}

# It takes four ports, and another 10,000 above each. All are below those that the system hands out.
start_s3() {
  need_program weed seaweedfs
  s3_folder=$(mktemp -d /tmp/tracedock-s3.XXXXXX)
  local port=$((12000 + RANDOM % 2000 * 4)) secret=tracedock-test
  AWS_ACCESS_KEY_ID=$secret AWS_SECRET_ACCESS_KEY=$secret weed -logdir "$s3_folder" server -dir "$s3_folder" \
    -ip 127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB 256 -volume.max 32 -volume.minFreeSpace 100MiB \
    -master.port $port -volume.port $((port + 1)) -filer.port $((port + 2)) -filer.localSocket "$s3_folder/filer" \
    -s3 -s3.port $((port + 3)) -s3.port.iceberg 0 -s3.localSocket "$s3_folder/s3" &> "$s3_folder/log" &
  s3_process=$!
  export TRACEDOCK_TEST_S3=http://127.0.0.1:$((port + 3))
}

# It starts while the tests are built.
wait_for_s3() {
  has curl || apt_install curl
  local put=(curl --silent --fail --noproxy '*' --max-time 20 --output /dev/null --aws-sigv4 aws:amz:us-east-1:s3
    --user tracedock-test:tracedock-test --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' --request PUT)
  for _ in {1..120}; do
    "${put[@]}" "$TRACEDOCK_TEST_S3/captures" || true
    "${put[@]}" --data-binary yes "$TRACEDOCK_TEST_S3/captures/ready" && return
    sleep 0.5
  done
  tail "$s3_folder/log" >&2
  fail "SeaweedFS did not start"
}
