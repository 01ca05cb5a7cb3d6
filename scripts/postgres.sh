# shellcheck shell=bash
# Sourced by scripts/test: a PostgreSQL server that lives as long as the script.

postgres_programs() {
  local folder
  for folder in /usr/lib/postgresql/*/bin "$(pg_config --bindir 2> /dev/null)"; do
    [[ -x $folder/initdb ]] && echo "$folder" && return
  done
  return 1
}

# PostgreSQL refuses to run as root.
as_database_user() {
  if [[ $EUID -eq 0 ]]; then (cd / && runuser -u nobody -- "$@"); else "$@"; fi
}

stop_postgres() {
  [[ -n ${postgres_folder:-} ]] || return 0
  as_database_user "$(postgres_programs)/pg_ctl" stop --silent --mode immediate -D "$postgres_folder/data" || true
  rm -rf "$postgres_folder"
}

# It listens only on a socket in a folder of its own, so no port can be taken.
start_postgres() {
  [[ -z ${postgres_folder:-} ]] || return 0
  postgres_programs > /dev/null || apt_install postgresql
  local programs
  programs=$(postgres_programs)
  postgres_folder=$(mktemp -d /tmp/tracedock-postgres.XXXXXX)
  [[ $EUID -ne 0 ]] || chown nobody "$postgres_folder"
  as_database_user "$programs/initdb" -D "$postgres_folder/data" -U tracedock -A trust -E UTF8 --no-locale --no-sync > /dev/null
  as_database_user "$programs/pg_ctl" start --silent --wait -D "$postgres_folder/data" -l "$postgres_folder/log" \
    -o "-c listen_addresses='' -c unix_socket_directories=$postgres_folder -c fsync=off"
  export TRACEDOCK_TEST_PG_DUMP=$programs/pg_dump TRACEDOCK_TEST_PSQL=$programs/psql
  export TRACEDOCK_TEST_POSTGRES="postgres://tracedock@localhost/postgres?host=$postgres_folder"
}
