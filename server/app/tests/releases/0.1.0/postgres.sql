--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: _sqlx_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);


--
-- Name: account; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.account (
    id text NOT NULL,
    name text NOT NULL,
    password_hash text,
    identity text,
    is_admin bigint NOT NULL,
    is_disabled bigint NOT NULL,
    created_at bigint NOT NULL
);


--
-- Name: audit; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.audit (
    id text NOT NULL,
    created_at bigint NOT NULL,
    actor text NOT NULL,
    address text NOT NULL,
    action text NOT NULL,
    project text,
    target text
);


--
-- Name: capture; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.capture (
    id text NOT NULL,
    project text NOT NULL,
    name text NOT NULL,
    sha256 text NOT NULL,
    size bigint NOT NULL,
    status text NOT NULL,
    progress bigint,
    format text,
    verdict text,
    error text,
    rules text NOT NULL,
    created_at bigint NOT NULL,
    is_starred bigint DEFAULT 0 NOT NULL,
    is_baseline bigint DEFAULT 0 NOT NULL,
    labels text DEFAULT '{}'::text NOT NULL,
    search_text text DEFAULT ''::text NOT NULL,
    deleted_at bigint,
    restored_at bigint,
    uploader text,
    retry_key text,
    index_build text
);


--
-- Name: comment; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.comment (
    id text NOT NULL,
    capture_id text NOT NULL,
    text text NOT NULL,
    author text,
    ts bigint NOT NULL,
    dur bigint,
    track_key text,
    lane bigint,
    created_at bigint NOT NULL
);


--
-- Name: job; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.job (
    capture_id text NOT NULL,
    token text NOT NULL,
    runs_rules bigint NOT NULL,
    server text,
    leased_until bigint NOT NULL,
    attempts bigint NOT NULL,
    created_at bigint NOT NULL
);


--
-- Name: label; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.label (
    capture_id text NOT NULL,
    name text NOT NULL,
    value text NOT NULL
);


--
-- Name: layout; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.layout (
    project text NOT NULL,
    name text NOT NULL,
    is_default bigint NOT NULL,
    tracks text NOT NULL
);


--
-- Name: member; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.member (
    project text NOT NULL,
    account_id text NOT NULL,
    role text NOT NULL
);


--
-- Name: original; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.original (
    sha256 text NOT NULL,
    claims bigint NOT NULL,
    claimed_at bigint NOT NULL
);


--
-- Name: pack; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.pack (
    name text NOT NULL,
    builtin bigint NOT NULL,
    version bigint NOT NULL
);


--
-- Name: pack_version; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.pack_version (
    pack text NOT NULL,
    version bigint NOT NULL,
    description text NOT NULL,
    text text NOT NULL,
    created_at bigint NOT NULL
);


--
-- Name: password_attempt; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.password_attempt (
    name text NOT NULL,
    address text NOT NULL,
    created_at bigint NOT NULL
);


--
-- Name: pinned_result; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.pinned_result (
    id text NOT NULL,
    capture_id text NOT NULL,
    statement text NOT NULL
);


--
-- Name: project; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.project (
    name text NOT NULL,
    created_at bigint NOT NULL,
    retention_days bigint
);


--
-- Name: project_pack; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.project_pack (
    project text NOT NULL,
    pack text NOT NULL,
    enabled bigint NOT NULL
);


--
-- Name: report; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.report (
    capture_id text NOT NULL,
    number bigint NOT NULL,
    body text NOT NULL,
    created_at bigint NOT NULL
);


--
-- Name: session; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.session (
    hash text NOT NULL,
    account_id text NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: share; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.share (
    id text NOT NULL,
    hash text NOT NULL,
    capture_id text NOT NULL,
    account_id text,
    allows_original bigint NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: short_link; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.short_link (
    capture_id text NOT NULL,
    id text NOT NULL,
    query text NOT NULL
);


--
-- Name: summary; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.summary (
    capture_id text NOT NULL,
    figures text NOT NULL
);


--
-- Name: ticket; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.ticket (
    hash text NOT NULL,
    purpose text NOT NULL,
    subject text NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: token; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.token (
    id text NOT NULL,
    hash text NOT NULL,
    account_id text NOT NULL,
    name text NOT NULL,
    project text,
    scope text NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint,
    used_at bigint
);


--
-- Name: upload; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.upload (
    id text NOT NULL,
    uploader text NOT NULL,
    retry_key text NOT NULL,
    capture text NOT NULL,
    size bigint NOT NULL,
    received bigint NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: upload_part; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.upload_part (
    upload_id text NOT NULL,
    start bigint NOT NULL,
    name text NOT NULL
);


--
-- Data for Name: _sqlx_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public._sqlx_migrations VALUES (1, 'library', '2026-12-29 01:27:24.822364+00', true, '\xfc0c2f90cbeb25995166c6e7ec487c0c76f75fc24c44c4bc7f77ee725a225ff26ded0fa710487274ac3afd1eeb322052', 6217355);
INSERT INTO public._sqlx_migrations VALUES (2, 'sharing', '2026-12-29 01:27:24.829015+00', true, '\xd4eaa39b2f481c90d0199c86b361803b110285671cfefd2c29add5e74d0ed893dbb2f09c9d852df9a327f9ba5ecc1c0b', 2994502);
INSERT INTO public._sqlx_migrations VALUES (3, 'teams', '2026-12-29 01:27:24.83219+00', true, '\xf6064f0d6b16ff67b7eac1838e42bae387b4209e6310480d85595f8fad385c8f052932f7032e67dbb329a0dd1efb57f1', 10698814);
INSERT INTO public._sqlx_migrations VALUES (4, 'trends', '2026-12-29 01:27:24.84314+00', true, '\xb6e5c5b478f20b945d10b5e06417de29e64405d4ec124e4b6df49f8be7c405a76983e72d8c3e08328f113d31ee6b58f4', 1991288);


--
-- Data for Name: account; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.account VALUES ('3b20a6123ed4844788b175f6', 'root', '$argon2id$v=19$m=19456,t=2,p=1$JWGZMayEAHCt1ZJlPUzMSw$bOxG+GF6B5dUiC+MSi4xO137a4/OJIOcndHEsvPBd8U', NULL, 1, 0, 1798507644891);
INSERT INTO public.account VALUES ('d4b042348e1413c3764d95f0', 'dev', '$argon2id$v=19$m=19456,t=2,p=1$9DOhrghgTlv0NHsutWUuCg$okPoU9+CHmtxugbk+1prxo1kHQWsWPzqq5/uAMuakv8', NULL, 0, 0, 1798507644961);


--
-- Data for Name: audit; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.audit VALUES ('a6eef5cf7a6ecded244238d4', 1798507644896, '(local)', '127.0.0.1', 'account.add', NULL, 'root as admin');
INSERT INTO public.audit VALUES ('dd49163314b0818025960b97', 1798507644932, 'root', '127.0.0.1', 'password.set', NULL, NULL);
INSERT INTO public.audit VALUES ('48bc822739f2053792246b80', 1798507644937, 'root', '127.0.0.1', 'project.add', 'game', NULL);
INSERT INTO public.audit VALUES ('96593161b43a7327fee309a2', 1798507644958, 'root', '127.0.0.1', 'pack.save', NULL, 'budget');
INSERT INTO public.audit VALUES ('2b1cd0d3601573f31e83f9c1', 1798507644962, 'root', '127.0.0.1', 'account.add', NULL, 'dev');
INSERT INTO public.audit VALUES ('d3c7f8afc689595df5e8e0ca', 1798507644991, 'dev', '127.0.0.1', 'password.set', NULL, NULL);
INSERT INTO public.audit VALUES ('688720df959762c29eb28ec5', 1798507644997, 'root', '127.0.0.1', 'member.set', 'game', 'dev as member');
INSERT INTO public.audit VALUES ('cdea145f8edabacf109028a0', 1798507645035, 'dev', '127.0.0.1', 'capture.upload', 'game', '09c0b180457fb4fc5614729f');
INSERT INTO public.audit VALUES ('ab2ccbbfbf098590039dc54c', 1798507645041, 'dev', '127.0.0.1', 'comment.add', 'game', '09c0b180457fb4fc5614729f');
INSERT INTO public.audit VALUES ('b327b51bf412c2bb84a12539', 1798507645055, 'dev', '127.0.0.1', 'layout.save', 'game', 'mine');
INSERT INTO public.audit VALUES ('192d76fe3a1bcd593f563f0e', 1798507645060, 'dev', '127.0.0.1', 'share.add', 'game', '09c0b180457fb4fc5614729f');
INSERT INTO public.audit VALUES ('d2179c63cb6a26555fcc63af', 1798507645063, 'root', '127.0.0.1', 'token.add', NULL, 'admin (admin)');


--
-- Data for Name: capture; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.capture VALUES ('09c0b180457fb4fc5614729f', 'game', 'training.json', '5443bd0a33537ffbd259180dd5af0208002e07f7a0fc9bb5f2645c6f1f9ac660', 11681, 'ready', NULL, 'chrome-json', 'fail', NULL, '["budget"]', 1798507645013, 0, 0, '{"branch":"main"}', 'training.json
branch=main', NULL, NULL, 'd4b042348e1413c3764d95f0', NULL, NULL);


--
-- Data for Name: comment; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.comment VALUES ('300d3afdaf04f90ec5ce9948', '09c0b180457fb4fc5614729f', 'Look here', 'dev', 1000100, NULL, NULL, NULL, 1798507645040);


--
-- Data for Name: job; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: label; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.label VALUES ('09c0b180457fb4fc5614729f', 'branch', 'main');


--
-- Data for Name: layout; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.layout VALUES ('game', 'mine', 0, '{"opened":[],"closed":[],"pinned":[],"hidden":[],"places":[],"heights":[],"filter":"main","sql":[]}');


--
-- Data for Name: member; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.member VALUES ('game', 'd4b042348e1413c3764d95f0', 'member');


--
-- Data for Name: original; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.original VALUES ('5443bd0a33537ffbd259180dd5af0208002e07f7a0fc9bb5f2645c6f1f9ac660', 0, 1798507645010);


--
-- Data for Name: pack; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.pack VALUES ('integrity', 1, 1);
INSERT INTO public.pack VALUES ('agi-adreno', 1, 1);
INSERT INTO public.pack VALUES ('agi-adreno-legacy', 1, 1);
INSERT INTO public.pack VALUES ('agi-mali', 1, 1);
INSERT INTO public.pack VALUES ('agi-powervr', 1, 1);
INSERT INTO public.pack VALUES ('agi-generic', 1, 1);
INSERT INTO public.pack VALUES ('roctx', 1, 1);
INSERT INTO public.pack VALUES ('amd-smi', 1, 1);
INSERT INTO public.pack VALUES ('gpa', 1, 1);
INSERT INTO public.pack VALUES ('rgp', 1, 1);
INSERT INTO public.pack VALUES ('clintercept', 1, 1);
INSERT INTO public.pack VALUES ('advice', 1, 1);
INSERT INTO public.pack VALUES ('budget', 0, 1);


--
-- Data for Name: pack_version; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.pack_version VALUES ('integrity', 1, 'Whether the capture is whole: nothing lost, cut off or out of order.', 'name = "integrity"
description = "Whether the capture is whole: nothing lost, cut off or out of order."

# What a rule below needs in order to say anything about times.
[[view]]
name = "timeline"
sql = "SELECT 1 FROM trace_bounds WHERE end_ts > start_ts"

[[view]]
name = "launch_name"
sql = """
SELECT track_id, name, count FROM slice_summary
WHERE kind = ''api'' AND (name GLOB ''*LaunchKernel*'' OR name GLOB ''*LaunchCooperativeKernel*'')"""

[[rule]]
id = "not-empty"
description = "The capture holds events."
needs = "SELECT 1"
violations = """
SELECT iif(unread, ''warning'', ''error'') AS rule_severity,
  iif(unread, ''no events of a kind that tracedock reads'', ''no events'') AS what
FROM (SELECT EXISTS (SELECT 1 FROM import_issue WHERE code = ''unread'') AS unread)
WHERE NOT EXISTS (SELECT 1 FROM slice) AND NOT EXISTS (SELECT 1 FROM counter_sample)
  AND NOT EXISTS (SELECT 1 FROM measurement) AND NOT EXISTS (SELECT 1 FROM sched)
  AND NOT EXISTS (SELECT 1 FROM log_line)"""
message = "The capture holds {what}."
remedy = "Check that the profiler''s data sources were enabled, and that the program did its work while it recorded."

[[rule]]
id = "not-truncated"
description = "The file is not cut off."
violations = "SELECT message FROM import_issue WHERE code = ''truncated''"
message = "{message}"
remedy = """Copy the file again once the profiler has exited. If it is still cut off, the program was killed or \
the disk was full while it was written."""

[[rule]]
id = "not-damaged"
description = "Every part of the file could be read."
violations = """
SELECT message, count, ts, iif(code IN (''damaged'', ''unreadable_file''), ''error'', ''warning'') AS rule_severity
FROM import_issue
WHERE code IN (''damaged'', ''unreadable_file'', ''empty_file'', ''malformed_event'', ''time_out_of_range'', ''too_many_lanes'')"""
message = "{message} Count: {count}."
remedy = """If a limit is named, raise its flag. Otherwise copy the file again, in binary mode. \
If the damage stays, record again with a newer profiler. \
If a track ran out of lanes, record its overlapping events on several tracks."""

[[rule]]
id = "no-lost-packets"
description = "The tracer reports no lost packets."
severity = "warning"
needs = "SELECT 1 FROM source WHERE format = ''perfetto''"
absent_message = "Only Perfetto traces report lost packets."
violations = "SELECT message, count FROM import_issue WHERE code IN (''packets_lost'', ''kernel_events_lost'', ''flush_failed'')"
message = "{message} Count: {count}."
remedy = """A gap in the timeline may be lost data, not idle time. Record fewer categories, or enlarge the shared \
memory buffer (for the kernel, `buffer_size_kb`) and drain it more often."""

[[rule]]
id = "buffer-large-enough"
description = "The trace buffer held all that was recorded."
severity = "warning"
needs = "SELECT 1 FROM source WHERE format = ''perfetto''"
absent_message = "Only Perfetto traces report a full buffer."
violations = "SELECT message FROM import_issue WHERE code IN (''buffer_overwritten'', ''buffer_full'')"
message = "{message}"
remedy = "Unless you meant to keep only part of the run, raise the buffer''s `size_kb` or set `write_into_file`."

# Frames and asynchronous operations are nearly always under way when a recording stops.
[[rule]]
id = "slices-end"
description = "Every slice that began has ended."
severity = "warning"
violations = """
SELECT id AS slice_id, name, ts,
  iif(kind != ''other'' OR track_id IN (SELECT id FROM thread_track), ''warning'', ''advice'') AS rule_severity
FROM slice WHERE dur = -1 ORDER BY rule_severity DESC, ts"""
message = "The slice {name} began at {ts} and never ended."
remedy = """This is expected of what was running when recording stopped. Otherwise an end was lost, or a code path \
skips it. Such slices are left out of all totals."""

[[rule]]
id = "ends-follow-starts"
description = "No event ends before it starts."
severity = "warning"
needs = "SELECT 1 FROM slice"
absent_message = "The capture has no slices."
violations = "SELECT message, count, ts FROM import_issue WHERE code = ''ends_before_start''"
message = "{message} Count: {count}."
remedy = "Their timestamps come from clocks that disagree. Update the driver and the profiler, and record again."

[[rule]]
id = "clocks-convert"
description = "All times are on one clock."
severity = "warning"
needs = "SELECT 1 FROM timeline UNION ALL SELECT 1 FROM import_issue WHERE code = ''clock_unconvertible''"
absent_message = "The capture has no times."
violations = "SELECT message, count FROM import_issue WHERE code IN (''clock_unconvertible'', ''clocks_assumed'')"
message = "{message} Count: {count}."
remedy = "Have each writer emit a clock snapshot that holds both its clock and the trace''s, or record on one clock."

[[rule]]
id = "work-follows-launch"
description = "No kernel or copy starts before the call that launched it."
severity = "warning"
needs = "SELECT 1 FROM slice_summary WHERE kind IN (''kernel'', ''copy'') AND EXISTS (SELECT 1 FROM flow)"
absent_message = "The capture links no call to GPU work."
violations = """
SELECT work.id AS slice_id, work.name, call.name AS call_name, call.ts - work.ts AS early_ns
FROM flow CROSS JOIN slice call ON call.id = slice_out CROSS JOIN slice work ON work.id = slice_in
WHERE is_backwards = 1 AND call.kind = ''api'' AND work.kind IN (''kernel'', ''copy'')
ORDER BY early_ns DESC"""
message = "{name} starts {early_ns} before its launch, {call_name}."
remedy = """The GPU''s clock has drifted from the host''s, so launch delays and idle causes are off by as much. \
Durations on each side still hold. Record a shorter run in a fresh process."""

[[rule]]
id = "gpu-work-recorded"
description = "The capture has the GPU''s work as well as the calls that launch it."
severity = "warning"
needs = "SELECT 1 FROM launch_name"
absent_message = "The capture has no calls that launch kernels."
violations = """
SELECT sum(count) AS calls, track_id FROM launch_name
HAVING NOT EXISTS (SELECT 1 FROM slice_summary WHERE kind = ''kernel'')"""
message = "Kernels were launched by {calls:#call}, but the capture holds no kernel."
remedy = """Unless you meant to trace calls alone, turn kernel tracing on: `--kernel-trace` for rocprofv3, \
`ProfilerActivity.CUDA` for PyTorch. Check that the profiler may use the GPU, and that the program exits cleanly."""

# With HSA traced, the link leaves a call inside the launch.
[[rule]]
id = "launches-have-kernels"
description = "Every launch has its kernel."
severity = "warning"
needs = """
SELECT 1 FROM launch_name
WHERE EXISTS (SELECT 1 FROM slice WHERE kind = ''kernel'' AND EXISTS (SELECT 1 FROM flow WHERE slice_in = slice.id))"""
absent_message = "The capture links no launch to a kernel."
violations = """
SELECT call.id AS slice_id, call.name, call.ts
FROM launch_name CROSS JOIN slice call USING (track_id, name)
WHERE call.flows_out = 0
  AND NOT EXISTS (SELECT 1 FROM slice inner_call CROSS JOIN flow ON slice_out = inner_call.id WHERE parent_id = call.id)"""
message = "The launch {name} at {ts} has no kernel."
remedy = """The profiler dropped those kernels, so the GPU looks idler than it was. Profile in a fresh process and \
discard the first steps. Launches that are recorded into a graph rightly have none."""

[[rule]]
id = "read-as-written"
description = "Nothing had to be repaired or guessed."
severity = "warning"
violations = """
SELECT message, count, ts FROM import_issue
WHERE code IN (''repaired_event'', ''not_a_number'', ''mixed_units'', ''timestamps_unusable'', ''unknown_table'', ''invalid_event'',
  ''unknown_version'', ''missing_name'')"""
message = "{message} Count: {count}."
remedy = "If the file was edited or saved from a spreadsheet, send it as the profiler wrote it."

[[rule]]
id = "no-stored-environment"
description = "The database holds no environment variables."
severity = "warning"
needs = "SELECT 1 FROM source WHERE format = ''rocpd''"
absent_message = "Only rocpd databases store the environment."
violations = "SELECT message FROM import_issue WHERE code = ''environment_stored''"
message = "{message}"
remedy = """Before you share the file, set the column `environment` of each `rocpd_info_process` table to ''{}'' and \
run VACUUM. Replace any token that it held."""
', 1798507644851);
INSERT INTO public.pack_version VALUES ('agi-adreno', 1, 'Android GPU Inspector''s device validation for Adreno, as of its version 3.3.2.', 'name = "agi-adreno"
description = "Android GPU Inspector''s device validation for Adreno, as of its version 3.3.2."
applies = """
SELECT count(*) FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id
WHERE t.name IN (SELECT name FROM expected) AND s.count > 0 HAVING count(DISTINCT t.name) = 2"""

[[view]]
name = "expected"
sql = """
SELECT column1 AS rule_id, column2 AS name, column3 AS test FROM (VALUES
  (''clocks-per-second'', ''Clocks / Second'', ''positive''),
  (''gpu-utilization'', ''GPU % Utilization'', ''positive''))"""

# Android GPU Inspector skips 10 samples and judges the next 100.
[[rule]]
id = "counters"
description = "{name} is {expectation}."
for_each = """
SELECT rule_id, name, test, CASE test
  WHEN ''positive'' THEN ''above 0'' WHEN ''zero'' THEN ''0'' WHEN ''one'' THEN ''1 on average, give or take 0.1''
  WHEN ''not negative'' THEN ''0 or more'' WHEN ''alive'' THEN ''above 0 at times, and never below'' ELSE ''other than 0 at times''
  END AS expectation
FROM expected"""
violations = """
WITH found AS (
  SELECT count(*) AS tracks, t.id, s.count AS samples, s.count = s.zero_count AND s.count > 0 AS is_dead
  FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id WHERE t.name = :name
), judged AS MATERIALIZED (
  SELECT ts, value, CASE :test WHEN ''positive'' THEN value <= 0 WHEN ''zero'' THEN value != 0
    WHEN ''not negative'' THEN value < 0 WHEN ''alive'' THEN value < 0 ELSE 0 END AS is_bad
  FROM counter_sample WHERE track_id = (SELECT id FROM found) ORDER BY ts, id LIMIT 100 OFFSET 10
), totals AS (
  SELECT count(*) AS n, sum(is_bad) AS bad, sum(value = 0) AS zeros, avg(value) AS mean,
    min(ts) AS start, max(ts) AS finish, min(iif(is_bad, ts, NULL)) AS first_bad, max(iif(is_bad, value, NULL)) AS bad_value
  FROM judged
), verdict AS (
  SELECT *, :test IN (''positive'', ''one'', ''alive'', ''not all zero'') AS must_move FROM found, totals
), finding AS (
  SELECT *, CASE
    WHEN tracks = 0 THEN ''is missing from the capture''
    WHEN tracks > 1 THEN printf(''is declared for %d GPUs, so the check cannot tell which is meant'', tracks)
    WHEN samples < 110 AND is_dead AND must_move THEN printf(''is 0 in all of its %d samples, and the check needs 110'', samples)
    WHEN samples < 110 THEN printf(''has %d samples, and the check needs 110'', samples)
    WHEN zeros = n AND must_move THEN printf(''is 0 in all %d samples checked'', n)
    WHEN bad > 0 THEN printf(''is %g in %d of the %d samples checked'', bad_value, bad, n)
    WHEN :test = ''one'' AND abs(mean - 1) > 0.1 THEN printf(''is %.3g on average'', mean)
    END AS problem
  FROM verdict
)
SELECT problem, id AS track_id,
  iif(bad BETWEEN 1 AND n - 1, first_bad, start) AS ts, iif(bad BETWEEN 1 AND n - 1, 0, finish - start) AS dur,
  iif(:named OR (tracks = 1 AND is_dead AND must_move), ''error'', ''warning'') AS rule_severity,
  iif(tracks = 1 AND samples >= 110, ''; expected '' || :expectation, '''') AS expected,
  CASE
    WHEN tracks = 0 THEN ''Enable this counter when you record. The driver may also name it otherwise. Counters in the capture: ''
      || coalesce((SELECT group_concat(name, '', '') FROM (SELECT name FROM gpu_counter_track WHERE origin = ''gpu-driver'' LIMIT 12)), ''none'') || ''.''
    WHEN tracks > 1 THEN ''Record one GPU at a time. If these are separate recordings, check each by itself, or use `upload --split`.''
    WHEN is_dead THEN ''The driver answers with zeros. Allow counter reads on the device, or update its firmware.''
    WHEN samples < 110 THEN ''Enable this counter, and record for longer: 7 s at a sample every 50 ms is enough.''
    ELSE ''Keep the screen unlocked and the app in front, drawing all the time, and record again.''
  END AS advice
FROM finding WHERE problem IS NOT NULL"""
message = "{name} {problem}{expected}."
remedy = "{advice}"

[[view]]
name = "submission"
sql = "SELECT id, extract_arg(arg_set_id, ''submission_id'') AS submission_id FROM slice WHERE name = ''vkQueueSubmit'' AND submission_id IS NOT NULL"

[[view]]
name = "stage"
sql = """
SELECT id, name, extract_arg(arg_set_id, ''submission_id'') AS submission_id,
  extract_arg(arg_set_id, ''command_buffer'') AS command_buffer
FROM slice WHERE kind = ''render_stage''"""

[[rule]]
id = "submissions"
description = "Vulkan submissions are recorded, each with an id."
unnamed_severity = "warning"
needs = "SELECT 1 FROM submission"
if_absent = "fail"
absent_message = "The capture has no vkQueueSubmit event."
violations = "SELECT id AS slice_id FROM submission WHERE submission_id = 0"
message = "A vkQueueSubmit has submission id 0, so no GPU work can be tied to it."
remedy = "Record `gpu.renderstages` and `VulkanAPI` with a debuggable Vulkan app, and update the GPU driver."

[[rule]]
id = "render-stages"
description = "Render stages are recorded, each with a submission id."
unnamed_severity = "warning"
needs = "SELECT 1 FROM stage"
if_absent = "fail"
absent_message = "The capture has no render stages."
violations = "SELECT id AS slice_id, name FROM stage WHERE submission_id = 0"
message = "The render stage {name} has submission id 0, so it cannot be tied to its submission."
remedy = "Record `gpu.renderstages` with a debuggable app, and update the GPU driver."

[[rule]]
id = "command-buffers"
description = "The render stages of each submission name a command buffer."
unnamed_severity = "warning"
needs = "SELECT 1 FROM stage WHERE EXISTS (SELECT 1 FROM submission)"
absent_message = "The capture lacks submissions or render stages."
violations = """
SELECT min(id) AS slice_id, submission_id FROM stage WHERE submission_id IN (SELECT submission_id FROM submission)
GROUP BY submission_id HAVING sum(command_buffer != 0) = 0"""
message = "No render stage of submission {submission_id} names a command buffer."
remedy = "The driver does not say which commands its stages ran. Update it, or tell the device''s maker."

[[cause]]
rules = ["counters"]
when = """
SELECT count(*) FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id WHERE t.origin = ''gpu-driver''
HAVING sum(s.count) > 0 AND sum(s.count) = sum(s.zero_count)"""
message = "The driver returns no counter data: its samples arrive on time, and every one is 0."
remedy = """A security fix makes Adreno''s driver refuse counter reads. Run \
`adb shell "echo 1 > /sys/class/kgsl/kgsl-3d0/perfcounter"` and record again. Write 0 afterwards, since other apps \
can read the counters meanwhile. If the write is denied or changes nothing, update the firmware, or use a rooted or \
another device."""

[[cause]]
rules = ["counters"]
when = """
SELECT max(s.count) AS samples FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id
WHERE t.name IN (SELECT name FROM expected) HAVING samples BETWEEN 1 AND 109"""
message = "The recording is too short: it has {samples} samples of each counter, and the check needs 110."
remedy = "Record for longer: 7 s at a sample every 50 ms is enough."
', 1798507644853);
INSERT INTO public.pack_version VALUES ('agi-adreno-legacy', 1, 'The nine Adreno counters that Android GPU Inspector tested up to its version 3.3.1. Runs only when named.', 'name = "agi-adreno-legacy"
description = "The nine Adreno counters that Android GPU Inspector tested up to its version 3.3.1. Runs only when named."
applies = "SELECT 1 WHERE 0"

[[view]]
name = "expected"
sql = """
SELECT column1 AS rule_id, column2 AS name, column3 AS test FROM (VALUES
  (''clocks-per-second'', ''Clocks / Second'', ''positive''),
  (''gpu-utilization'', ''GPU % Utilization'', ''positive''),
  (''shaders-busy'', ''% Shaders Busy'', ''positive''),
  (''fragment-alu-instructions'', ''Fragment ALU Instructions / Sec (Full)'', ''positive''),
  (''textures-per-vertex'', ''Textures / Vertex'', ''zero''),
  (''textures-per-fragment'', ''Textures / Fragment'', ''one''),
  (''time-shading-fragments'', ''% Time Shading Fragments'', ''positive''),
  (''time-shading-vertices'', ''% Time Shading Vertices'', ''positive''),
  (''time-compute'', ''% Time Compute'', ''not negative''))"""

# Android GPU Inspector skips 10 samples and judges the next 100.
[[rule]]
id = "counters"
description = "{name} is {expectation}."
for_each = """
SELECT rule_id, name, test, CASE test
  WHEN ''positive'' THEN ''above 0'' WHEN ''zero'' THEN ''0'' WHEN ''one'' THEN ''1 on average, give or take 0.1''
  WHEN ''not negative'' THEN ''0 or more'' WHEN ''alive'' THEN ''above 0 at times, and never below'' ELSE ''other than 0 at times''
  END AS expectation
FROM expected"""
violations = """
WITH found AS (
  SELECT count(*) AS tracks, t.id, s.count AS samples, s.count = s.zero_count AND s.count > 0 AS is_dead
  FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id WHERE t.name = :name
), judged AS MATERIALIZED (
  SELECT ts, value, CASE :test WHEN ''positive'' THEN value <= 0 WHEN ''zero'' THEN value != 0
    WHEN ''not negative'' THEN value < 0 WHEN ''alive'' THEN value < 0 ELSE 0 END AS is_bad
  FROM counter_sample WHERE track_id = (SELECT id FROM found) ORDER BY ts, id LIMIT 100 OFFSET 10
), totals AS (
  SELECT count(*) AS n, sum(is_bad) AS bad, sum(value = 0) AS zeros, avg(value) AS mean,
    min(ts) AS start, max(ts) AS finish, min(iif(is_bad, ts, NULL)) AS first_bad, max(iif(is_bad, value, NULL)) AS bad_value
  FROM judged
), verdict AS (
  SELECT *, :test IN (''positive'', ''one'', ''alive'', ''not all zero'') AS must_move FROM found, totals
), finding AS (
  SELECT *, CASE
    WHEN tracks = 0 THEN ''is missing from the capture''
    WHEN tracks > 1 THEN printf(''is declared for %d GPUs, so the check cannot tell which is meant'', tracks)
    WHEN samples < 110 AND is_dead AND must_move THEN printf(''is 0 in all of its %d samples, and the check needs 110'', samples)
    WHEN samples < 110 THEN printf(''has %d samples, and the check needs 110'', samples)
    WHEN zeros = n AND must_move THEN printf(''is 0 in all %d samples checked'', n)
    WHEN bad > 0 THEN printf(''is %g in %d of the %d samples checked'', bad_value, bad, n)
    WHEN :test = ''one'' AND abs(mean - 1) > 0.1 THEN printf(''is %.3g on average'', mean)
    END AS problem
  FROM verdict
)
SELECT problem, id AS track_id,
  iif(bad BETWEEN 1 AND n - 1, first_bad, start) AS ts, iif(bad BETWEEN 1 AND n - 1, 0, finish - start) AS dur,
  iif(:named OR (tracks = 1 AND is_dead AND must_move), ''error'', ''warning'') AS rule_severity,
  iif(tracks = 1 AND samples >= 110, ''; expected '' || :expectation, '''') AS expected,
  CASE
    WHEN tracks = 0 THEN ''Enable this counter when you record. The driver may also name it otherwise. Counters in the capture: ''
      || coalesce((SELECT group_concat(name, '', '') FROM (SELECT name FROM gpu_counter_track WHERE origin = ''gpu-driver'' LIMIT 12)), ''none'') || ''.''
    WHEN tracks > 1 THEN ''Record one GPU at a time. If these are separate recordings, check each by itself, or use `upload --split`.''
    WHEN is_dead THEN ''The driver answers with zeros. Allow counter reads on the device, or update its firmware.''
    WHEN samples < 110 THEN ''Enable this counter, and record for longer: 7 s at a sample every 50 ms is enough.''
    ELSE ''Keep the screen unlocked and the app in front, drawing all the time, and record again.''
  END AS advice
FROM finding WHERE problem IS NOT NULL"""
message = "{name} {problem}{expected}."
remedy = "{advice}"

[[cause]]
rules = ["counters"]
when = """
SELECT count(*) FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id WHERE t.origin = ''gpu-driver''
HAVING sum(s.count) > 0 AND sum(s.count) = sum(s.zero_count)"""
message = "The driver returns no counter data: its samples arrive on time, and every one is 0."
remedy = """A security fix makes Adreno''s driver refuse counter reads. Run \
`adb shell "echo 1 > /sys/class/kgsl/kgsl-3d0/perfcounter"` and record again. Write 0 afterwards, since other apps \
can read the counters meanwhile. If the write is denied or changes nothing, update the firmware, or use a rooted or \
another device."""

[[cause]]
rules = ["counters"]
when = """
SELECT max(s.count) AS samples FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id
WHERE t.name IN (SELECT name FROM expected) HAVING samples BETWEEN 1 AND 109"""
message = "The recording is too short: it has {samples} samples of each counter, and the check needs 110."
remedy = "Record for longer: 7 s at a sample every 50 ms is enough."
', 1798507644858);
INSERT INTO public.pack_version VALUES ('agi-mali', 1, 'Android GPU Inspector''s device validation for Mali.', 'name = "agi-mali"
description = "Android GPU Inspector''s device validation for Mali."
applies = """
SELECT 1 FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id
WHERE t.name IN (SELECT name FROM expected) AND s.count > 0"""

[[view]]
name = "expected"
sql = "SELECT ''gpu-utilization'' AS rule_id, ''GPU utilization'' AS name, ''alive'' AS test"

# Android GPU Inspector skips 10 samples and judges the next 100.
[[rule]]
id = "counters"
description = "{name} is {expectation}."
for_each = """
SELECT rule_id, name, test, CASE test
  WHEN ''positive'' THEN ''above 0'' WHEN ''zero'' THEN ''0'' WHEN ''one'' THEN ''1 on average, give or take 0.1''
  WHEN ''not negative'' THEN ''0 or more'' WHEN ''alive'' THEN ''above 0 at times, and never below'' ELSE ''other than 0 at times''
  END AS expectation
FROM expected"""
violations = """
WITH found AS (
  SELECT count(*) AS tracks, t.id, s.count AS samples, s.count = s.zero_count AND s.count > 0 AS is_dead
  FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id WHERE t.name = :name
), judged AS MATERIALIZED (
  SELECT ts, value, CASE :test WHEN ''positive'' THEN value <= 0 WHEN ''zero'' THEN value != 0
    WHEN ''not negative'' THEN value < 0 WHEN ''alive'' THEN value < 0 ELSE 0 END AS is_bad
  FROM counter_sample WHERE track_id = (SELECT id FROM found) ORDER BY ts, id LIMIT 100 OFFSET 10
), totals AS (
  SELECT count(*) AS n, sum(is_bad) AS bad, sum(value = 0) AS zeros, avg(value) AS mean,
    min(ts) AS start, max(ts) AS finish, min(iif(is_bad, ts, NULL)) AS first_bad, max(iif(is_bad, value, NULL)) AS bad_value
  FROM judged
), verdict AS (
  SELECT *, :test IN (''positive'', ''one'', ''alive'', ''not all zero'') AS must_move FROM found, totals
), finding AS (
  SELECT *, CASE
    WHEN tracks = 0 THEN ''is missing from the capture''
    WHEN tracks > 1 THEN printf(''is declared for %d GPUs, so the check cannot tell which is meant'', tracks)
    WHEN samples < 110 AND is_dead AND must_move THEN printf(''is 0 in all of its %d samples, and the check needs 110'', samples)
    WHEN samples < 110 THEN printf(''has %d samples, and the check needs 110'', samples)
    WHEN zeros = n AND must_move THEN printf(''is 0 in all %d samples checked'', n)
    WHEN bad > 0 THEN printf(''is %g in %d of the %d samples checked'', bad_value, bad, n)
    WHEN :test = ''one'' AND abs(mean - 1) > 0.1 THEN printf(''is %.3g on average'', mean)
    END AS problem
  FROM verdict
)
SELECT problem, id AS track_id,
  iif(bad BETWEEN 1 AND n - 1, first_bad, start) AS ts, iif(bad BETWEEN 1 AND n - 1, 0, finish - start) AS dur,
  iif(:named OR (tracks = 1 AND is_dead AND must_move), ''error'', ''warning'') AS rule_severity,
  iif(tracks = 1 AND samples >= 110, ''; expected '' || :expectation, '''') AS expected,
  CASE
    WHEN tracks = 0 THEN ''Enable this counter when you record. The driver may also name it otherwise. Counters in the capture: ''
      || coalesce((SELECT group_concat(name, '', '') FROM (SELECT name FROM gpu_counter_track WHERE origin = ''gpu-driver'' LIMIT 12)), ''none'') || ''.''
    WHEN tracks > 1 THEN ''Record one GPU at a time. If these are separate recordings, check each by itself, or use `upload --split`.''
    WHEN is_dead THEN ''The driver answers with zeros. Allow counter reads on the device, or update its firmware.''
    WHEN samples < 110 THEN ''Enable this counter, and record for longer: 7 s at a sample every 50 ms is enough.''
    ELSE ''Keep the screen unlocked and the app in front, drawing all the time, and record again.''
  END AS advice
FROM finding WHERE problem IS NOT NULL"""
message = "{name} {problem}{expected}."
remedy = "{advice}"

[[view]]
name = "submission"
sql = "SELECT id, extract_arg(arg_set_id, ''submission_id'') AS submission_id FROM slice WHERE name = ''vkQueueSubmit'' AND submission_id IS NOT NULL"

[[view]]
name = "stage"
sql = """
SELECT id, name, extract_arg(arg_set_id, ''submission_id'') AS submission_id,
  extract_arg(arg_set_id, ''command_buffer'') AS command_buffer
FROM slice WHERE kind = ''render_stage''"""

[[rule]]
id = "submissions"
description = "Vulkan submissions are recorded, each with an id."
unnamed_severity = "warning"
needs = "SELECT 1 FROM submission"
if_absent = "fail"
absent_message = "The capture has no vkQueueSubmit event."
violations = "SELECT id AS slice_id FROM submission WHERE submission_id = 0"
message = "A vkQueueSubmit has submission id 0, so no GPU work can be tied to it."
remedy = "Record `gpu.renderstages` and `VulkanAPI` with a debuggable Vulkan app, and update the GPU driver."

[[rule]]
id = "render-stages"
description = "Render stages are recorded, each with a submission id."
unnamed_severity = "warning"
needs = "SELECT 1 FROM stage"
if_absent = "fail"
absent_message = "The capture has no render stages."
violations = "SELECT id AS slice_id, name FROM stage WHERE submission_id = 0"
message = "The render stage {name} has submission id 0, so it cannot be tied to its submission."
remedy = "Record `gpu.renderstages` with a debuggable app, and update the GPU driver."

[[rule]]
id = "command-buffers"
description = "The render stages of each submission name a command buffer."
unnamed_severity = "warning"
needs = "SELECT 1 FROM stage WHERE EXISTS (SELECT 1 FROM submission)"
absent_message = "The capture lacks submissions or render stages."
violations = """
SELECT min(id) AS slice_id, submission_id FROM stage WHERE submission_id IN (SELECT submission_id FROM submission)
GROUP BY submission_id HAVING sum(command_buffer != 0) = 0"""
message = "No render stage of submission {submission_id} names a command buffer."
remedy = "The driver does not say which commands its stages ran. Update it, or tell the device''s maker."
', 1798507644862);
INSERT INTO public.pack_version VALUES ('agi-powervr', 1, 'Android GPU Inspector''s device validation for PowerVR.', 'name = "agi-powervr"
description = "Android GPU Inspector''s device validation for PowerVR."
applies = """
SELECT 1 FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id
WHERE t.name IN (SELECT name FROM expected) AND s.count > 0"""

[[view]]
name = "expected"
sql = "SELECT ''gpu-clock-speed'' AS rule_id, ''GPU Clock Speed'' AS name, ''not all zero'' AS test"

# Android GPU Inspector skips 10 samples and judges the next 100.
[[rule]]
id = "counters"
description = "{name} is {expectation}."
for_each = """
SELECT rule_id, name, test, CASE test
  WHEN ''positive'' THEN ''above 0'' WHEN ''zero'' THEN ''0'' WHEN ''one'' THEN ''1 on average, give or take 0.1''
  WHEN ''not negative'' THEN ''0 or more'' WHEN ''alive'' THEN ''above 0 at times, and never below'' ELSE ''other than 0 at times''
  END AS expectation
FROM expected"""
violations = """
WITH found AS (
  SELECT count(*) AS tracks, t.id, s.count AS samples, s.count = s.zero_count AND s.count > 0 AS is_dead
  FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id WHERE t.name = :name
), judged AS MATERIALIZED (
  SELECT ts, value, CASE :test WHEN ''positive'' THEN value <= 0 WHEN ''zero'' THEN value != 0
    WHEN ''not negative'' THEN value < 0 WHEN ''alive'' THEN value < 0 ELSE 0 END AS is_bad
  FROM counter_sample WHERE track_id = (SELECT id FROM found) ORDER BY ts, id LIMIT 100 OFFSET 10
), totals AS (
  SELECT count(*) AS n, sum(is_bad) AS bad, sum(value = 0) AS zeros, avg(value) AS mean,
    min(ts) AS start, max(ts) AS finish, min(iif(is_bad, ts, NULL)) AS first_bad, max(iif(is_bad, value, NULL)) AS bad_value
  FROM judged
), verdict AS (
  SELECT *, :test IN (''positive'', ''one'', ''alive'', ''not all zero'') AS must_move FROM found, totals
), finding AS (
  SELECT *, CASE
    WHEN tracks = 0 THEN ''is missing from the capture''
    WHEN tracks > 1 THEN printf(''is declared for %d GPUs, so the check cannot tell which is meant'', tracks)
    WHEN samples < 110 AND is_dead AND must_move THEN printf(''is 0 in all of its %d samples, and the check needs 110'', samples)
    WHEN samples < 110 THEN printf(''has %d samples, and the check needs 110'', samples)
    WHEN zeros = n AND must_move THEN printf(''is 0 in all %d samples checked'', n)
    WHEN bad > 0 THEN printf(''is %g in %d of the %d samples checked'', bad_value, bad, n)
    WHEN :test = ''one'' AND abs(mean - 1) > 0.1 THEN printf(''is %.3g on average'', mean)
    END AS problem
  FROM verdict
)
SELECT problem, id AS track_id,
  iif(bad BETWEEN 1 AND n - 1, first_bad, start) AS ts, iif(bad BETWEEN 1 AND n - 1, 0, finish - start) AS dur,
  iif(:named OR (tracks = 1 AND is_dead AND must_move), ''error'', ''warning'') AS rule_severity,
  iif(tracks = 1 AND samples >= 110, ''; expected '' || :expectation, '''') AS expected,
  CASE
    WHEN tracks = 0 THEN ''Enable this counter when you record. The driver may also name it otherwise. Counters in the capture: ''
      || coalesce((SELECT group_concat(name, '', '') FROM (SELECT name FROM gpu_counter_track WHERE origin = ''gpu-driver'' LIMIT 12)), ''none'') || ''.''
    WHEN tracks > 1 THEN ''Record one GPU at a time. If these are separate recordings, check each by itself, or use `upload --split`.''
    WHEN is_dead THEN ''The driver answers with zeros. Allow counter reads on the device, or update its firmware.''
    WHEN samples < 110 THEN ''Enable this counter, and record for longer: 7 s at a sample every 50 ms is enough.''
    ELSE ''Keep the screen unlocked and the app in front, drawing all the time, and record again.''
  END AS advice
FROM finding WHERE problem IS NOT NULL"""
message = "{name} {problem}{expected}."
remedy = "{advice}"
', 1798507644864);
INSERT INTO public.pack_version VALUES ('agi-generic', 1, 'Android GPU Inspector''s device validation for any other GPU: one live counter is enough.', 'name = "agi-generic"
description = "Android GPU Inspector''s device validation for any other GPU: one live counter is enough."
applies = """
SELECT count(*) FROM driver_counter WHERE samples > 0
HAVING count(*) > 0 AND sum(name IN (''GPU utilization'', ''GPU Clock Speed'')) = 0
  AND sum(name IN (''Clocks / Second'', ''GPU % Utilization'')) < 2"""

[[view]]
name = "driver_counter"
sql = """
SELECT t.id, t.name, s.count AS samples, s.count > s.zero_count AS has_moved
FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id WHERE t.origin = ''gpu-driver''"""

# Android GPU Inspector skips 10 samples and judges the next 100. A few counters may rightly stay at 0.
[[rule]]
id = "a-counter-is-alive"
description = "At least one GPU counter is other than 0."
needs = "SELECT 1 FROM driver_counter"
if_absent = "fail"
absent_message = "The capture declares no GPU counter."
violations = """
SELECT id AS track_id, max(samples) AS most,
  iif(:named OR (sum(has_moved) = 0 AND sum(samples > 0) >= 4), ''error'', ''warning'') AS rule_severity,
  iif(max(samples) < 110, ''No GPU counter has the 110 samples that the check needs'', ''Every GPU counter is 0 in all samples checked'') AS problem
FROM driver_counter
HAVING NOT EXISTS (
  SELECT 1 FROM driver_counter c WHERE c.samples >= 110 AND c.has_moved AND EXISTS (
    SELECT 1 FROM (SELECT value FROM counter_sample WHERE track_id = c.id ORDER BY ts, id LIMIT 100 OFFSET 10) WHERE value != 0))"""
message = "{problem}; expected one that is other than 0."
remedy = """Record `gpu.counters` for 7 s while the app draws. If they stay at 0, the driver refuses counter reads: on \
Adreno, run `adb shell "echo 1 > /sys/class/kgsl/kgsl-3d0/perfcounter"`; otherwise update the firmware."""

[[view]]
name = "submission"
sql = "SELECT id, extract_arg(arg_set_id, ''submission_id'') AS submission_id FROM slice WHERE name = ''vkQueueSubmit'' AND submission_id IS NOT NULL"

[[view]]
name = "stage"
sql = """
SELECT id, name, extract_arg(arg_set_id, ''submission_id'') AS submission_id,
  extract_arg(arg_set_id, ''command_buffer'') AS command_buffer
FROM slice WHERE kind = ''render_stage''"""

[[rule]]
id = "submissions"
description = "Vulkan submissions are recorded, each with an id."
unnamed_severity = "warning"
needs = "SELECT 1 FROM submission"
if_absent = "fail"
absent_message = "The capture has no vkQueueSubmit event."
violations = "SELECT id AS slice_id FROM submission WHERE submission_id = 0"
message = "A vkQueueSubmit has submission id 0, so no GPU work can be tied to it."
remedy = "Record `gpu.renderstages` and `VulkanAPI` with a debuggable Vulkan app, and update the GPU driver."

[[rule]]
id = "render-stages"
description = "Render stages are recorded, each with a submission id."
unnamed_severity = "warning"
needs = "SELECT 1 FROM stage"
if_absent = "fail"
absent_message = "The capture has no render stages."
violations = "SELECT id AS slice_id, name FROM stage WHERE submission_id = 0"
message = "The render stage {name} has submission id 0, so it cannot be tied to its submission."
remedy = "Record `gpu.renderstages` with a debuggable app, and update the GPU driver."

[[rule]]
id = "command-buffers"
description = "The render stages of each submission name a command buffer."
unnamed_severity = "warning"
needs = "SELECT 1 FROM stage WHERE EXISTS (SELECT 1 FROM submission)"
absent_message = "The capture lacks submissions or render stages."
violations = """
SELECT min(id) AS slice_id, submission_id FROM stage WHERE submission_id IN (SELECT submission_id FROM submission)
GROUP BY submission_id HAVING sum(command_buffer != 0) = 0"""
message = "No render stage of submission {submission_id} names a command buffer."
remedy = "The driver does not say which commands its stages ran. Update it, or tell the device''s maker."
', 1798507644866);
INSERT INTO public.pack_version VALUES ('roctx', 1, 'Whether ROCTx ranges were recorded as ranges, with their labels.', 'name = "roctx"
description = "Whether ROCTx ranges were recorded as ranges, with their labels."
applies = """
SELECT 1 FROM slice JOIN track ON track.id = track_id JOIN source ON source.id = source_id
WHERE kind = ''marker'' AND format != ''chrome-json''"""

# rocprofiler-systems stores a mark as a short region with a `message`. Other writers give it no length.
[[view]]
name = "marker_range"
sql = """
SELECT id, track_id, name, dur, self_dur FROM slice
WHERE kind = ''marker'' AND (dur > 0 OR (dur = 0 AND category = ''rocm_marker_api'' AND EXISTS (SELECT 1 FROM source WHERE format = ''rocpd'')))
  AND name NOT IN (''roctxMarkA'', ''roctxGetThreadId'') AND name NOT GLOB ''roctxName*'' AND name NOT GLOB ''roctxProfiler*''
  AND coalesce(extract_arg(arg_set_id, ''message''), extract_arg(arg_set_id, ''debug.message'')) IS NULL"""

# Shortness alone proves nothing: most sound markers of some programs last under 3 µs.
[[rule]]
id = "ranges-have-length"
description = "Ranges span the work that they were put around."
needs = "SELECT 1 FROM marker_range"
absent_message = "The capture has no ROCTx range."
violations = """
SELECT id AS slice_id, name, dur FROM marker_range
WHERE NOT EXISTS (SELECT 1 FROM marker_range WHERE dur > 20000 OR self_dur < dur)
  AND track_id IN (SELECT track_id FROM slice_summary WHERE kind = ''api'')"""
message = "The range {name} is a sliver of {dur} that encloses nothing, like every other; expected it to span the calls made inside it."
remedy = "Update rocprofiler-systems, use its Perfetto output, or record with `rocprofv3 --marker-trace`."

[[rule]]
id = "labels-kept"
description = "Markers carry the program''s labels."
needs = "SELECT 1 FROM slice WHERE kind = ''marker''"
absent_message = "The capture has no ROCTx marker."
violations = """
SELECT (SELECT id FROM slice WHERE track_id = s.track_id AND name = s.name) AS slice_id, name, count
FROM slice_summary s WHERE kind = ''marker'' AND name IN (''roctxRangePop'', ''roctxRangeStop'', ''roctxMarkA'')"""
message = "The name of {count:#marker} is {name}, the call that wrote it; expected the program''s label."
remedy = "Update rocprofiler-systems to a build of 2026 or later, or record with `rocprofv3 --marker-trace`."

[[rule]]
id = "push-and-pop-balance"
description = "Every range that was pushed was popped."
severity = "warning"
needs = "SELECT 1 FROM slice WHERE kind = ''marker''"
absent_message = "The capture has no ROCTx marker."
violations = """
SELECT id AS slice_id, ts, printf(''The range %s was pushed and never popped'', name) AS problem
FROM slice WHERE kind = ''marker'' AND dur = -1
UNION ALL
SELECT NULL, ts, printf(''Ends with no open range: %d'', count) FROM import_issue WHERE code = ''unmatched_end''"""
message = "{problem}."
remedy = "Pop each range on the thread that pushed it, on every path out of the code, errors included."

[[cause]]
rules = ["ranges-have-length", "labels-kept"]
when = "SELECT 1 FROM marker_range WHERE NOT EXISTS (SELECT 1 FROM marker_range WHERE dur > 20000 OR self_dur < dur)"
message = "ROCTx ranges were recorded as instants: each starts at its Pop, so its true start is lost."
remedy = """rocprofiler-systems wrote its database this way until early 2026. Update it, use its Perfetto output, which \
is right, or record with `rocprofv3 --marker-trace`."""
', 1798507644867);
INSERT INTO public.pack_version VALUES ('amd-smi', 1, 'Whether the GPU''s load, temperature, power and memory were sampled, and are plausible.', 'name = "amd-smi"
description = "Whether the GPU''s load, temperature, power and memory were sampled, and are plausible."
applies = "SELECT 1 FROM reading WHERE count > 0"

[[view]]
name = "metric"
sql = """
SELECT column1 AS metric, column2 AS in_rocpd, column3 AS in_perfetto, column4 AS low, column5 AS high FROM (VALUES
  (''load'', ''device_busy_gfx'', ''GPU *Busy*'', 0, 100),
  (''temperature'', ''device_temp'', ''GPU *Temperature*'', 1, 150),
  (''power'', ''device_power'', ''GPU *Power*'', 0, 3000),
  (''memory'', ''device_memory_usage'', ''GPU *Memory Usage*'', 0, 2000000))"""

[[view]]
name = "reading"
sql = """
SELECT m.*, s.*, t.name, t.unit, t.gpu_id
FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id
JOIN metric m ON t.name = m.in_rocpd OR t.name GLOB m.in_perfetto WHERE t.origin = ''amd-smi''"""

[[rule]]
id = "sampled"
description = "The GPU''s {metric} was sampled."
unnamed_severity = "warning"
for_each = "SELECT metric, metric || ''-sampled'' AS rule_id, (SELECT track_id FROM reading r WHERE r.metric = metric.metric) AS track_id FROM metric"
value = "SELECT total(count) FROM reading WHERE metric = :metric"
min = 1
message = "The GPU''s {metric} was never sampled."
remedy = """Set ROCPROFSYS_USE_AMD_SMI=ON and ROCPROFSYS_AMD_SMI_METRICS=busy,temp,power,mem_usage, and check that \
`amd-smi metric` shows the value on this machine."""

# A sensor that the device lacks reads as all ones.
[[rule]]
id = "plausible"
description = "The GPU''s {metric} is plausible."
unnamed_severity = "warning"
for_each = "SELECT DISTINCT metric, low, high, metric || ''-plausible'' AS rule_id FROM reading WHERE count > 0"
absent_message = "No amd-smi counter was sampled."
violations = """
SELECT track_id, name, unit, gpu_id, high AS high_value, iif(max_value > high, max_value, min_value) AS value,
  (SELECT ts FROM counter_sample c WHERE c.track_id = r.track_id AND c.value NOT BETWEEN low AND high) AS ts,
  iif(min_value IN (65535, 4294967295), ''warning'', NULL) AS rule_severity,
  iif(min_value IN (65535, 4294967295), '' throughout, which means that the device has no such sensor'', '''') AS meaning
FROM reading r WHERE metric = :metric AND (min_value < low OR max_value > high)"""
message = "{name} of GPU {gpu_id} reads {value}{meaning}; expected {low} to {high_value}."
remedy = "Disregard this counter. Compare it with `amd-smi metric`, and update ROCm if the two differ."
', 1798507644871);
INSERT INTO public.pack_version VALUES ('gpa', 1, 'Whether counters per draw or dispatch are alive, in range and consistent.', 'name = "gpa"
description = "Whether counters per draw or dispatch are alive, in range and consistent."
applies = """
SELECT 1 FROM source WHERE format = ''counter-csv'' OR format != ''clintercept''
  AND id IN (SELECT source_id FROM measurement_summary JOIN track ON track.id = track_id)"""

# The clock in GHz that a sample''s cycles and time imply.
[[view]]
name = "implied_clock"
sql = """
SELECT time.sample, time.track_id, cycles.value / (
    time.value * CASE time.unit WHEN ''s'' THEN 1e9 WHEN ''ms'' THEN 1e6 WHEN ''µs'' THEN 1e3 ELSE 1 END
    * coalesce((SELECT value FROM measurement WHERE counter = ''GPUBusy'' AND sample = time.sample), 100) / 100
  ) AS ghz
FROM measurement cycles CROSS JOIN measurement time ON time.counter = ''GPUTime'' AND time.sample = cycles.sample
WHERE cycles.counter = ''GPUBusyCycles'' AND cycles.value >= 100000 AND ghz IS NOT NULL"""

[[view]]
name = "relation"
sql = """
SELECT ''sum'' AS test, request.counter AS whole, hit.counter AS part, miss.counter AS other_part
FROM measurement_summary request
JOIN measurement_summary hit ON hit.counter = replace(request.counter, ''RequestCount'', ''HitCount'')
JOIN measurement_summary miss ON miss.counter = replace(request.counter, ''RequestCount'', ''MissCount'')
WHERE request.counter GLOB ''*RequestCount''
UNION ALL
SELECT ''within'', whole.counter, part.counter, NULL FROM measurement_summary whole, measurement_summary part
WHERE whole.counter IN (''GPUTime'', ''PrimitivesIn'') AND whole.unit IS part.unit AND CASE whole.counter
  WHEN ''PrimitivesIn'' THEN part.counter = ''CulledPrims''
  ELSE part.counter IN (''VSTime'', ''VsGsTime'', ''HSTime'', ''DSTime'', ''GSTime'', ''PSTime'', ''CSTime'', ''PreTessellationTime'', ''PostTessellationTime'')
END"""

[[rule]]
id = "counters-alive"
description = "The counters that any work must move are other than 0."
needs = "SELECT 1 FROM measurement_summary WHERE count > 0"
absent_message = "The capture has no counter values per draw or dispatch."
violations = """
SELECT track_id, counter, count FROM measurement_summary
WHERE count > 0 AND zero_count = count AND (
  counter IN (''GPUTime'', ''GPUBusy'', ''GPUBusyCycles'', ''Wavefronts'', ''GRBM_COUNT'', ''GRBM_GUI_ACTIVE'', ''SQ_WAVES'')
  OR NOT EXISTS (SELECT 1 FROM measurement_summary WHERE zero_count < count))"""
message = "{counter} is 0 throughout its {count:#sample}; expected above 0."
remedy = """RDNA3 and RDNA4 count only in a stable power state. Run `amd-smi set -g N -l stable_std`, or write \
`profile_standard` to /sys/class/drm/cardN/device/power_dpm_force_performance_level, for the right card. If that \
does not help, update the driver and the profiler."""

[[rule]]
id = "vertex-shader-counted"
description = "The vertex shader''s instructions are counted."
needs = "SELECT 1 FROM measurement_summary WHERE counter IN (''VSVALUInstCount'', ''VsGsVALUInstCount'')"
absent_message = "The vertex shader''s instructions were not measured."
violations = """
SELECT work.track_id, work.counter, input.counter AS input
FROM measurement_summary work JOIN measurement_summary input ON input.counter = replace(work.counter, ''VALUInstCount'', ''VerticesIn'')
WHERE work.counter IN (''VSVALUInstCount'', ''VsGsVALUInstCount'') AND work.count > 0 AND work.zero_count = work.count
  AND input.max_value > 0"""
message = "{counter} is 0 throughout, although {input} shows that vertices were shaded."
remedy = """On Navi the vertex shader''s ALU counters read 0, through a fault below GPA. Disregard them, or update to GPA \
3.10 or later, which has VsGs counters in their place."""

# Most formulas are not clamped, and their inputs come from different passes.
[[rule]]
id = "percentages-in-range"
description = "Percentages lie between 0 and 100."
needs = "SELECT 1 FROM measurement_summary WHERE unit = ''%'' OR counter GLOB ''*.pct''"
absent_message = "No counter is a percentage."
violations = """
SELECT track_id, counter, value,
  (SELECT sample FROM measurement m WHERE m.track_id = worst.track_id AND m.value = worst.value) AS sample,
  iif(value BETWEEN 0 AND 110, ''warning'', ''error'') AS rule_severity
FROM (
  SELECT track_id, counter, iif(min_value < 0, min_value, max_value) AS value FROM measurement_summary
  WHERE (unit = ''%'' OR counter GLOB ''*.pct'') AND (min_value < 0 OR max_value > 100)) worst
ORDER BY rule_severity, value DESC"""
message = "{counter} is {value:%} in sample {sample}; expected 0% to 100%."
remedy = "Make the work repeat exactly in each pass, collect fewer counters in one run, fix the clocks, or update the tool."

[[rule]]
id = "gpu-time-plausible"
description = "GPUTime agrees with the cycles counted: they imply a clock of {value}."
needs = "SELECT 1 FROM implied_clock"
absent_message = "No sample has both GPUTime and at least 100,000 GPUBusyCycles."
value = """
SELECT ghz AS value, track_id, sample FROM implied_clock ORDER BY ghz
LIMIT 1 OFFSET (SELECT count(*) / 2 FROM implied_clock)"""
unit = "GHz"
min = 0.02
max = 20
message = "GPUTime is implausible: with GPUBusyCycles it implies a clock of {value}; expected {min} to {max}."
remedy = """Update GPA to 3.4 or later. Up to 3.3 its times on Vulkan were too small by the square of the tick period, \
1372 times at 27 MHz, and before 3.3 all its times were milliseconds."""

[[rule]]
id = "clock-stable"
description = "The GPU''s clock held steady between samples."
severity = "warning"
needs = "SELECT count(*) FROM implied_clock HAVING count(*) >= 3"
absent_message = "Fewer than three samples imply a clock."
value = """
SELECT highest / ghz AS value, highest, ghz AS lowest, track_id, sample
FROM implied_clock, (SELECT max(ghz) AS highest FROM implied_clock) ORDER BY ghz LIMIT 1"""
max = 1.25
message = "The GPU''s clock ranges from {lowest:GHz} to {highest:GHz}; expected the highest within {max} times the lowest."
remedy = """Open the GPA context without kGpaOpenContextClockModeNoneBit. On Linux the program needs write access to \
/sys/class/drm/cardN/device/power_dpm_force_performance_level. GPA cannot fix the clocks of the RX 5700 series, nor on \
Windows after about 50 runs until a reboot."""

[[rule]]
id = "counters-agree"
description = "Counters that depend on each other agree within 5%."
severity = "warning"
needs = "SELECT 1 FROM relation"
absent_message = "No counters that depend on each other were measured together."
violations = """
SELECT w.track_id, w.sample, whole, w.value AS total, p.value + coalesce(o.value, 0) AS parts,
  part || coalesce('' + '' || other_part, '''') AS left_side, iif(test = ''sum'', ''equal'', ''at most'') AS expectation
FROM relation CROSS JOIN measurement w ON w.counter = whole
CROSS JOIN measurement p ON p.counter = part AND p.sample = w.sample
LEFT JOIN measurement o ON o.counter = other_part AND o.sample = w.sample
WHERE parts > 1.05 * total OR (test = ''sum'' AND o.value IS NOT NULL AND parts < 0.95 * total)"""
message = "In sample {sample}, {left_side} is {parts} and {whole} is {total}; expected {expectation} within 5%."
remedy = "The passes saw different work, or the columns are shifted. Replay identical commands in each pass."
', 1798507644872);
INSERT INTO public.pack_version VALUES ('rgp', 1, 'Whether a Radeon GPU Profiler file is whole, and what the Radeon Developer Panel''s log says of a missing one.', 'name = "rgp"
description = "Whether a Radeon GPU Profiler file is whole, and what the Radeon Developer Panel''s log says of a missing one."
applies = "SELECT 1 FROM source WHERE format IN (''rgp'', ''rdp-log'')"

[[view]]
name = "profile_issue"
sql = "SELECT code, message FROM import_issue JOIN source ON source.id = source_id WHERE format = ''rgp''"

[[view]]
name = "panel_event"
sql = """
SELECT slice.id AS slice_id, slice.name, category, source_id, arg_set_id, extract_arg(arg_set_id, ''line'') AS line,
  extract_arg(arg_set_id, ''program'') || '' ('' || coalesce(extract_arg(arg_set_id, ''api''), ''API unknown'')
    || coalesce('', '' || extract_arg(arg_set_id, ''driver''), '''')
    || coalesce('', driver '' || (SELECT str_value FROM metadata WHERE metadata.name = ''driver_version''), '''') || '')'' AS client
FROM source CROSS JOIN track ON track.source_id = source.id CROSS JOIN slice ON slice.track_id = track.id
WHERE format = ''rdp-log''"""

[[rule]]
id = "capture-succeeded"
description = "The panel''s log tells of no failed capture."
needs = "SELECT 1 FROM panel_event WHERE category = ''capture''"
absent_message = "There is no panel log that tells of a capture."
violations = """
SELECT slice_id, source_id, line, client, extract_arg(arg_set_id, ''reached'') AS reached,
  iif(extract_arg(arg_set_id, ''transferred'') = 0, '', and nothing was transferred'', '''')
    || iif(extract_arg(arg_set_id, ''client_left_first''), ''; the program had disconnected by then'', '''') AS how,
  coalesce('' The log says “'' || rtrim(extract_arg(arg_set_id, ''failure''), ''.'') || ''”.'', '''') AS quote,
  CASE WHEN extract_arg(arg_set_id, ''failure'') GLOB ''*not supported*'' THEN ''The log points to cause 3. ''
    WHEN extract_arg(arg_set_id, ''client_left_first'') THEN ''The log points to cause 1. '' ELSE '''' END AS lead
FROM panel_event WHERE category = ''capture'' AND name = ''Capture failed'' ORDER BY source_id, line"""
message = "The capture of {client} failed {reached}{how}.{quote}"
remedy = """{lead}The panel may show no error, and its code says nothing of the cause. Known causes, in order: \
(1) The program ends before the profile is written: keep it running, or capture fewer dispatches. \
(2) On Linux, Mesa''s RADV driver does not talk to the panel: set `MESA_VK_TRACE=rgp` instead. \
(3) The program runs on a GPU that is not a supported Radeon: disable that GPU. \
(4) Stale settings: delete the panel''s folders in `%APPDATA%` or `~/.local/share`. \
(5) A regression: try an older Radeon Developer Tool Suite."""

[[rule]]
id = "capture-finished"
description = "Every capture that began came to an end."
severity = "warning"
needs = "SELECT 1 FROM panel_event WHERE category = ''capture''"
absent_message = "There is no panel log that tells of a capture."
violations = """
SELECT slice_id, source_id, line, client FROM panel_event
WHERE category = ''capture'' AND name = ''Capture never finished'' ORDER BY source_id, line"""
message = "The capture of {client} began, and the log never says how it ended."
remedy = """If the panel was still at work, send the log again. Otherwise it or the system hung: capture fewer \
dispatches, without instruction tracing, and with only one GPU enabled."""

[[rule]]
id = "capture-attempted"
description = "The panel tried a capture."
severity = "warning"
needs = "SELECT 1 FROM source WHERE format = ''rdp-log''"
absent_message = "There is no panel log."
violations = """
SELECT last.slice_id, last.source_id, last.line,
  CASE last.name IS NULL WHEN 1 THEN ''no program connected to the panel''
    ELSE last.client || '' got no further than the stage '' || last.name END AS why
FROM (SELECT 1) LEFT JOIN (
  SELECT * FROM panel_event WHERE category = ''stage''
  ORDER BY name = ''Running'' DESC, name = ''Ignored'' DESC, line DESC LIMIT 1) last
WHERE NOT EXISTS (SELECT 1 FROM panel_event WHERE category = ''capture'')"""
message = "The log tells of no capture: {why}."
remedy = """Start the panel before the program, have it profile that program, and keep the program running until \
the capture is taken. Mesa''s RADV driver never connects: set `MESA_VK_TRACE=rgp` instead."""

[[rule]]
id = "file-whole"
description = "Every chunk of the profile is whole."
needs = "SELECT 1 FROM source WHERE format = ''rgp''"
absent_message = "There is no .rgp file."
violations = "SELECT message FROM profile_issue WHERE code IN (''truncated'', ''damaged'')"
message = "{message}"
remedy = "Copy the file again. If it stays so, capture again: a driver crash can leave a corrupt profile."

[[rule]]
id = "thread-trace-present"
description = "The profile holds a thread trace."
needs = "SELECT 1 FROM source WHERE format = ''rgp''"
absent_message = "There is no .rgp file."
violations = """
SELECT message FROM profile_issue WHERE code IN (''trace_error'', ''no_thread_trace'', ''empty_thread_trace'')
ORDER BY code != ''trace_error''"""
message = "{message}"
remedy = """Without it, Radeon GPU Profiler has no draws or wavefronts to show. Capture again while the program \
keeps the GPU busy, and check the panel''s `log.txt` too."""

[[rule]]
id = "device-described"
description = "The profile describes its GPU and that GPU''s clock."
needs = "SELECT 1 FROM source WHERE format = ''rgp''"
absent_message = "There is no .rgp file."
violations = "SELECT message FROM profile_issue WHERE code = ''no_device''"
message = "{message}"
remedy = "Capture again, and check the panel''s `log.txt` too."
', 1798507644874);
INSERT INTO public.pack_version VALUES ('clintercept', 1, 'Whether a run under the OpenCL Intercept Layer did its work, ended cleanly, and left the files that it promised.', 'name = "clintercept"
description = "Whether a run under the OpenCL Intercept Layer did its work, ended cleanly, and left the files that it promised."
applies = "SELECT 1 FROM source WHERE format = ''clintercept''"

[[view]]
name = "said"
sql = """
SELECT source_id, line, ts, text FROM log_line
WHERE source_id IN (SELECT id FROM source WHERE format = ''clintercept'')"""

# An excerpt has no start, and so says nothing of the exit.
[[view]]
name = "run_start"
sql = "SELECT source_id, line FROM said WHERE text GLOB ''CLIntercept (*is loading*''"

[[view]]
name = "aub_file"
sql = """
SELECT source_id, line, ts, substr(path, length(rtrim(path, replace(path, ''/'', ''''))) + 1) AS file
FROM (SELECT *, replace(trim(substr(text, instr(text, '' is: '') + 5)), ''\\'', ''/'') AS path
  FROM said WHERE text GLOB ''AubCapture started* is: *'')"""

[[view]]
name = "sent_file"
sql = """
SELECT id, substr(path, length(folder) + 1) AS file, folder, size
FROM (SELECT *, rtrim(path, replace(path, ''/'', '''')) AS folder FROM source)"""

# An error may be logged twice: by ErrorLogging, and as the call''s return.
[[view]]
name = "cl_error"
sql = """
SELECT source_id, line, ts, is_return, substr(call, 1, instr(call, '' '') - 1) AS call,
  iif(code GLOB ''CL_*'', substr(code, 1, instr(code || '' '', '' '') - 1), code) AS code
FROM (
  SELECT *, text GLOB ''<*'' AS is_return, replace(replace(substr(text, instr(text, '' cl'') + 1), '':'', '' ''), ''('', '' '') AS call,
    iif(text GLOB ''<*'', substr(text, instr(text, ''-> '') + 3), substr(text, instr(text, '' returned '') + 10)) AS code
  FROM said WHERE text GLOB ''ERROR! cl* returned *'' OR text GLOB ''<<<< *-> *'' AND text NOT GLOB ''*-> CL_SUCCESS*'')"""

[[rule]]
id = "aub-files-exist"
description = "Every AubCapture that was started left its file."
needs = "SELECT 1 FROM aub_file"
absent_message = "No log tells of an AubCapture."
violations = """
WITH upload AS (SELECT (SELECT count(*) = 1 FROM source) AS is_alone, count(DISTINCT source_id) = 1 AS is_one_run FROM aub_file),
  sent AS MATERIALIZED (SELECT * FROM sent_file), wanted AS (
  SELECT source_id, line, ts, aub_file.file, is_alone, (
    SELECT max(size) FROM sent WHERE sent.file = aub_file.file AND (is_one_run OR sent.folder = log.folder)) AS size
  FROM upload, aub_file JOIN sent log ON log.id = source_id)
SELECT source_id, line, ts, file, iif(is_alone, ''warning'', ''error'') AS rule_severity,
  CASE WHEN is_alone THEN ''with the log alone tracedock cannot tell whether that was written. Send the whole dump folder''
    WHEN size = 0 THEN ''that file is empty'' ELSE ''there is no such file'' END AS fault
FROM wanted WHERE coalesce(size, 0) = 0 ORDER BY source_id, line"""
message = "An AubCapture was started into {file}, but {fault}."
remedy = """The layer only asks the driver, and logs the same whether it obeys or not. It takes Intel''s NEO driver \
in a Debug or Internal build (the published ones are mostly Release), with `AUBDumpSubCaptureMode=2` and \
`SetCommandStreamReceiver=3`; `PrintDebugSettings=1` confirms them. Failing that, try another GPU."""

[[rule]]
id = "aub-capture-started"
description = "The AubCapture that was asked for started."
needs = "SELECT 1 FROM metadata WHERE name = ''AubCapture''"
absent_message = "The control AubCapture is not set."
violations = """
SELECT source_id, line FROM said WHERE text GLOB ''Control AubCapture is set*''
  AND source_id NOT IN (SELECT source_id FROM said WHERE text GLOB ''AubCapture started*'')"""
message = "AubCapture is set, but no capture ever started."
remedy = "Widen the range from `CLI_AubCaptureMinEnqueue` to `CLI_AubCaptureMaxEnqueue`, or loosen the kernel filter."

# Programs probe with clGet…, and expect some of those to fail.
[[rule]]
id = "no-opencl-error"
description = "No OpenCL call failed."
needs = """
SELECT 1 FROM said
WHERE text GLOB ''Control ErrorLogging is set*'' OR text GLOB ''<<<< *'' OR text GLOB ''ERROR! cl*''"""
absent_message = "Errors are logged only with CLI_ErrorLogging=1 or CLI_CallLogging=1."
violations = """
SELECT source_id, min(line) AS line, ts, call, code, max(sum(is_return), sum(NOT is_return)) AS count,
  iif(call GLOB ''clGet*'', ''warning'', ''error'') AS rule_severity
FROM cl_error GROUP BY source_id, call, code ORDER BY rule_severity, source_id, line"""
message = "{call} returned {code}, {count:#time}."
remedy = """Check the call''s parameters, which a log with `CLI_CallLogging=1` has on the line above. An enqueue that \
fails is work missing from the timeline."""

[[rule]]
id = "clean-exit"
description = "The program exited cleanly."
needs = "SELECT 1 FROM run_start"
absent_message = "There is no log from the start of a run. CLI_LogToFile=1 writes one."
violations = """
WITH run AS MATERIALIZED (
  SELECT source_id, line AS began, coalesce(lead(line) OVER (PARTITION BY source_id ORDER BY line), 1e18) AS next FROM run_start
), cut AS (
  SELECT run.source_id, began, max(line) AS last_line, ts FROM said CROSS JOIN run
  WHERE run.source_id = said.source_id AND line >= began AND line < next
  GROUP BY 1, 2 HAVING sum(text GLOB ''CLIntercept is shutting down*'') = 0
), open_call AS MATERIALIZED (
  SELECT source_id, line, ts, substr(call, 1, instr(replace(call || '':'', '';'', '':'') , '':'') - 1) AS call
  FROM (SELECT *, substr(text, instr(text, '' cl'') + 1) AS call FROM said
    WHERE (source_id, line) IN (SELECT source_id, line FROM import_issue WHERE code = ''call_never_returned''))
)
SELECT cut.source_id, coalesce(line, last_line) AS line, coalesce(open_call.ts, cut.ts) AS ts,
  coalesce('', and ends inside '' || call, '''') AS place
FROM cut LEFT JOIN open_call ON open_call.source_id = cut.source_id AND line BETWEEN began AND last_line ORDER BY 2 DESC"""
message = "The program crashed or was killed: the log has no shutdown line{place}."
remedy = """The log is buffered, so it may stop before the program did. With `CLI_FlushFiles=1` and \
`CLI_CallLogging=1` its last line is the fatal call, and `CLI_ReportInterval` keeps a report."""

[[rule]]
id = "work-seen"
description = "The program enqueued work."
needs = "SELECT 1 FROM metadata WHERE name = ''total_enqueues''"
absent_message = "There is no report."
violations = "SELECT source_id, line FROM said WHERE text = ''Total Enqueues: 0''"
message = "The program enqueued no OpenCL work through the layer."
remedy = "Check that it took its OpenCL path, and that the layer found the real library: see the start of the log."

[[rule]]
id = "timing-undisturbed"
description = "No control changes how the work runs."
severity = "warning"
needs = "SELECT 1 FROM said"
absent_message = "There is no log or report."
violations = """
WITH control(name) AS (VALUES (''FinishAfterEnqueue''), (''FlushAfterEnqueue''), (''NullEnqueue''))
SELECT source_id, min(source_id * 1e12 + line) AS first, line, name FROM said CROSS JOIN control
WHERE (text GLOB ''Control *'' OR text GLOB ''[*]*'')
  AND (text GLOB ''Control '' || name || '' is set*'' OR text GLOB ''*WARNING*'' || name || '' Enabled*'')
GROUP BY name"""
message = "{name} is on, so the times are not those of a normal run."
remedy = "Unset `CLI_{name}` before you trust them."

[[rule]]
id = "no-leak"
description = "No OpenCL object leaked."
severity = "warning"
needs = "SELECT 1 FROM said WHERE text GLOB ''Leak Checking*''"
absent_message = "Leaks are reported only with CLI_LeakChecking=1."
violations = "SELECT source_id, line, rtrim(substr(text, 23), ''!'') AS type FROM said WHERE text GLOB ''Possible leak of type *''"
message = "Objects of type {type} may have leaked."
remedy = "Release each object as often as it was created and retained. The report has the counts."

[[rule]]
id = "trace-lines-whole"
description = "No lines of the trace were written into each other."
severity = "warning"
needs = "SELECT 1 FROM source WHERE format = ''clintercept'' AND id NOT IN (SELECT source_id FROM log_line)"
absent_message = "There is no trace."
violations = """
SELECT sum(count) AS count FROM import_issue JOIN source ON source.id = source_id
WHERE format = ''clintercept'' AND code IN (''malformed_event'', ''repaired_event'') HAVING sum(count) > 0"""
message = "The trace is garbled in {count:#place}, as when threads write into each other''s lines."
remedy = "Update the Intercept Layer: versions of 2020 wrote the trace without a lock."
', 1798507644875);
INSERT INTO public.pack_version VALUES ('advice', 1, 'Where a GPU program loses time. It never fails a build.', 'name = "advice"
description = "Where a GPU program loses time. It never fails a build."
applies = "SELECT 1 FROM slice_summary WHERE kind = ''kernel''"

# The time from a GPU''s first work to its last. Each rule stays quiet below a share of it.
[[view]]
name = "span"
sql = """
SELECT ugpu, gpu_id, end_ts - start_ts AS span_dur, 100.0 - 100.0 * busy_dur / (end_ts - start_ts) AS idle_share
FROM gpu_summary JOIN gpu USING (ugpu) WHERE span_dur >= 1000000"""

# The kernels of NCCL, RCCL, oneCCL and MSCCL wait for the other ranks, so they are left out.
[[view]]
name = "rank"
sql = """
SELECT ugpu, sum(total_dur) AS compute_dur, min(track_id) AS track_id FROM slice_summary s JOIN track ON track.id = track_id
WHERE kind = ''kernel'' AND lower(s.name) NOT GLOB ''*[nres]ccl*'' GROUP BY ugpu"""

[[rule]]
id = "host-keeps-up"
description = "The host launches work as fast as the GPU does it."
severity = "advice"
needs = "SELECT 1 FROM span WHERE EXISTS (SELECT 1 FROM flow)"
absent_message = "The capture links no launch to a millisecond or more of GPU work."
violations = """
SELECT gpu_id, sum(dur) AS at_stake, round(100.0 * sum(dur) / span_dur) AS share, max(dur) AS dur, ts,
  (SELECT track_id FROM slice WHERE id = next_slice_id) AS track_id,
  coalesce((SELECT name FROM slice WHERE id = host_slice_id), ''code that is not traced'') AS host_name
FROM span CROSS JOIN gpu_gap USING (ugpu) WHERE idle_share >= 19 AND dur >= 5000 AND cause = ''late_launch''
GROUP BY ugpu HAVING share >= 20 ORDER BY at_stake DESC"""
message = """GPU {gpu_id} waited {at_stake} for the host to launch work, {share:%} of its time. In the longest wait, \
{dur}, the host was in {host_name}."""
remedy = "Do less on the launching thread: load data ahead in other threads, use larger batches, or replay the step as a graph."

# One synchronisation in a step is its natural end.
[[rule]]
id = "no-sync-inside-steps"
description = "The host does not stop to wait for the GPU inside its steps."
severity = "advice"
needs = "SELECT 1 FROM step WHERE EXISTS (SELECT 1 FROM flow)"
absent_message = "The capture has no repeated step with linked launches."
violations = """
WITH wait AS MATERIALIZED (
  SELECT call.id, call.name, call.ts, call.track_id, gap.dur FROM gpu_gap gap CROSS JOIN slice call ON call.id = host_slice_id
  WHERE gap.dur >= 5000 AND cause = ''synchronisation''
)
SELECT wait.id AS slice_id, name, count(*) AS waits, sum(wait.dur) AS at_stake, max(wait.dur)
FROM wait CROSS JOIN step ON step.track_id = wait.track_id AND step.around_ts = wait.ts
HAVING waits > count(DISTINCT step.slice_id) AND at_stake >= 0.03 * (SELECT sum(dur) FROM step)"""
message = "The host waited for the GPU {waits} times inside its steps, in calls such as {name}. The GPU then idled for {at_stake}."
remedy = "Keep results on the GPU until the step ends: avoid `.item()`, `.cpu()`, printing tensors and branching on their values."

[[rule]]
id = "copies-do-not-block"
description = "Pageable and blocking copies take little time."
severity = "advice"
needs = "SELECT 1 FROM slice_summary WHERE kind = ''copy'' AND EXISTS (SELECT 1 FROM span)"
absent_message = "The capture has no copies beside a millisecond or more of GPU work."
violations = """
WITH blocking AS (
  SELECT copy.id, copy.dur, copy.name || iif(copy.name LIKE ''%pageable%'', '''', '' by '' || call.name) AS name
  FROM slice copy LEFT JOIN flow ON slice_in = copy.id LEFT JOIN slice call ON call.id = slice_out
  WHERE copy.kind = ''copy'' AND (copy.name LIKE ''%pageable%'' OR (call.name GLOB ''*Memcpy*'' AND call.kind = ''api'' AND call.name NOT GLOB ''*Async*''))
)
SELECT id AS slice_id, name, count(*) AS copies, sum(dur) AS at_stake, max(dur) AS dur FROM blocking
HAVING at_stake >= 0.05 * (SELECT sum(span_dur) FROM span)"""
message = "Pageable or blocking copies took {at_stake}, in {copies:#transfer}. The longest is {name}, at {dur}."
remedy = "Copy from pinned memory (`pin_memory=True`, hipHostMalloc, cudaMallocHost) with the asynchronous calls, on a stream of its own."

[[rule]]
id = "no-kernel-storms"
description = "Little time is lost between tiny kernels."
severity = "advice"
needs = "SELECT 1 FROM span"
absent_message = "The capture has less than a millisecond of GPU work."
violations = """
SELECT gpu_id, count(*) AS kernels, sum(dur) AS at_stake, round(100.0 * sum(dur) / span_dur) AS share, min(next_slice_id) AS slice_id
FROM span CROSS JOIN gpu_gap USING (ugpu) WHERE idle_share >= 9 AND next_dur < 10000 AND dur < 100000
GROUP BY ugpu HAVING kernels >= 500 AND share >= 10 ORDER BY at_stake DESC"""
message = "GPU {gpu_id} idled for {at_stake}, {share:%} of its time, in front of {kernels} kernels that each ran for under 10 µs."
remedy = "Fuse them (`torch.compile`, fused optimisers), or launch them together as a graph."

# The first step warms caches up, and the last may wait for all that came before.
[[rule]]
id = "steps-are-even"
description = "No step takes twice as long as the usual one."
severity = "advice"
needs = "SELECT 1 FROM step WHERE number = 3"
absent_message = "The capture has fewer than four steps."
violations = """
WITH ranked AS MATERIALIZED (
  SELECT *, row_number() OVER (PARTITION BY track_id ORDER BY dur) AS place, count(*) OVER (PARTITION BY track_id) AS steps FROM step
), slow AS (
  SELECT step.slice_id, step.number, step.dur, median.dur AS median_dur FROM ranked step
  JOIN ranked median ON median.track_id = step.track_id AND median.place = median.steps / 2 + 1
  WHERE step.steps >= 4 AND step.number > 0 AND step.dur > 2 * median.dur AND step.dur - median.dur >= 1000000
)
SELECT slice_id, (SELECT name FROM slice WHERE id = slice_id) AS name, dur, median_dur, sum(dur - median_dur) OVER () AS at_stake
FROM slow ORDER BY dur DESC"""
message = "The step {name} took {dur}, where the median is {median_dur}. Slow steps cost {at_stake} in all."
remedy = "Look in that step for what the others lack: garbage collection, a checkpoint, logging, compiling for a new shape, or a wait for data."

[[rule]]
id = "no-straggler"
description = "The ranks compute for about as long as each other."
severity = "advice"
needs = "SELECT count(*) FROM rank HAVING count(*) >= 2"
absent_message = "Only one GPU ran kernels."
violations = """
SELECT track_id, gpu_id, path, compute_dur, median_dur, compute_dur - median_dur AS at_stake
FROM rank JOIN gpu USING (ugpu) JOIN source ON source.id = gpu.source_id,
  (SELECT compute_dur AS median_dur FROM rank ORDER BY 1 LIMIT 1 OFFSET (SELECT (count(*) - 1) / 2 FROM rank))
WHERE compute_dur > 1.2 * median_dur AND at_stake >= 1000000 ORDER BY at_stake DESC"""
message = "GPU {gpu_id} of {path} computed for {compute_dur}, {at_stake} more than the median rank, so the others wait for it."
remedy = "Check that rank''s share of the data, and its GPU''s clocks and temperature."
', 1798507644877);
INSERT INTO public.pack_version VALUES ('budget', 1, '', 'name = ''budget''
[[rule]]
id = ''long''
violations = ''SELECT id AS slice_id, name FROM slice ORDER BY dur DESC, ts LIMIT 2''
message = ''{name} is long''', 1798507644954);


--
-- Data for Name: password_attempt; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: pinned_result; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: project; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.project VALUES ('default', 0, NULL);
INSERT INTO public.project VALUES ('game', 1798507644936, NULL);


--
-- Data for Name: project_pack; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: report; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.report VALUES ('09c0b180457fb4fc5614729f', 1, '{"format":"chrome-json","verdict":"fail","results":[{"pack":"budget","rule":"long","severity":"error","status":"fail","message":"ProfilerStep#0 is long (And 1 more like it.)","remedy":null,"evidence":[{"track":"main 1","track_key":"g6vnv0w","ts":"1000000","dur":3990000,"lane":0,"message":"ProfilerStep#0 is long"},{"track":"main 1","track_key":"g6vnv0w","ts":"5000000","dur":3990000,"lane":0,"message":"ProfilerStep#1 is long"}]}],"causes":[],"packs":[{"name":"budget","version":1}],"notes":[],"start_ts":"1000000"}', 1798507645034);


--
-- Data for Name: session; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.session VALUES ('0c235a950e02a22fa0159f1208260d694f166ffd6825d280f37586b73d53db65', '3b20a6123ed4844788b175f6', 1799717244931);
INSERT INTO public.session VALUES ('748900d28ee20e54eb10811a4a07d38558eea8087b4dbee21118f255ce07164c', 'd4b042348e1413c3764d95f0', 1799717244990);


--
-- Data for Name: share; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.share VALUES ('284d5091e627d2c7baebb8f5', 'f3f10f856699d736cb8d5aa8c0f82476af92872a4af06ab64f7bee6ee4657077', '09c0b180457fb4fc5614729f', 'd4b042348e1413c3764d95f0', 1, 1798507645059, 9000000000000);


--
-- Data for Name: short_link; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.short_link VALUES ('09c0b180457fb4fc5614729f', '2735113df706b2a8', 'v=2&t=2500_5987500&track=g6vnv0w&sel=g6vnv0w.0.1000000&panel=verdict');


--
-- Data for Name: summary; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.summary VALUES ('09c0b180457fb4fc5614729f', '[{"key":"counter:value:GPU load","title":"GPU load","unit":"","value":36.666666666666664},{"key":"counter:value:GPU power","title":"GPU power","unit":"","value":210.0},{"key":"total:gpu_time:","title":"GPU time","unit":"ns","value":1500000.0},{"key":"marker:gpu_time:mlp","title":"mlp · GPU time","unit":"ns","value":1200000.0},{"key":"kernel:gpu_time:void blas::(anonymous namespace)::gemm_fp32<float, blas::Tile<128, 64> >(blas::detail::Operand<float const*, unsigned long>, blas::detail::Operand<float const*, unsigned long>, blas::detail::Operand<…e11878ef23bf9bbc","title":"gemm_fp32<float, Tile<128, 64>> · GPU time","unit":"ns","value":600000.0},{"key":"kernel:gpu_time:gemm_backward","title":"gemm_backward · GPU time","unit":"ns","value":600000.0},{"key":"marker:gpu_time:attention","title":"attention · GPU time","unit":"ns","value":200000.0},{"key":"kernel:gpu_time:_Z9attentionPfi","title":"attention · GPU time","unit":"ns","value":200000.0},{"key":"kernel:gpu_time:accumulate","title":"accumulate · GPU time","unit":"ns","value":100000.0},{"key":"total:step_time:","title":"Step time","unit":"ns","value":3990000.0},{"key":"total:host_time:","title":"Host time","unit":"ns","value":3990000.0},{"key":"marker:host_time:attention","title":"attention · Host time","unit":"ns","value":300000.0},{"key":"marker:host_time:mlp","title":"mlp · Host time","unit":"ns","value":300000.0},{"key":"total:idle_time:","title":"GPU idle time","unit":"ns","value":2400000.0},{"key":"total:busy_share:","title":"GPU busy share","unit":"%","value":42.99534217126478}]');


--
-- Data for Name: ticket; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: token; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.token VALUES ('81eee047cba50f6050301b94', '279ecdbcbd7b57f93ea15367804e80ee8849348d004ba7e77490c325d377d87d', '3b20a6123ed4844788b175f6', 'admin', NULL, 'admin', 1798507645063, NULL, 1798507645071);


--
-- Data for Name: upload; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: upload_part; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Name: _sqlx_migrations _sqlx_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);


--
-- Name: account account_identity_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.account
    ADD CONSTRAINT account_identity_key UNIQUE (identity);


--
-- Name: account account_name_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.account
    ADD CONSTRAINT account_name_key UNIQUE (name);


--
-- Name: account account_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.account
    ADD CONSTRAINT account_pkey PRIMARY KEY (id);


--
-- Name: audit audit_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);


--
-- Name: capture capture_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.capture
    ADD CONSTRAINT capture_pkey PRIMARY KEY (id);


--
-- Name: comment comment_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.comment
    ADD CONSTRAINT comment_pkey PRIMARY KEY (id);


--
-- Name: job job_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.job
    ADD CONSTRAINT job_pkey PRIMARY KEY (capture_id);


--
-- Name: label label_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.label
    ADD CONSTRAINT label_pkey PRIMARY KEY (capture_id, name);


--
-- Name: layout layout_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.layout
    ADD CONSTRAINT layout_pkey PRIMARY KEY (project, name);


--
-- Name: member member_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.member
    ADD CONSTRAINT member_pkey PRIMARY KEY (account_id, project);


--
-- Name: original original_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.original
    ADD CONSTRAINT original_pkey PRIMARY KEY (sha256);


--
-- Name: pack pack_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pack
    ADD CONSTRAINT pack_pkey PRIMARY KEY (name);


--
-- Name: pack_version pack_version_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pack_version
    ADD CONSTRAINT pack_version_pkey PRIMARY KEY (pack, version);


--
-- Name: pinned_result pinned_result_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pinned_result
    ADD CONSTRAINT pinned_result_pkey PRIMARY KEY (id);


--
-- Name: project_pack project_pack_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.project_pack
    ADD CONSTRAINT project_pack_pkey PRIMARY KEY (project, pack);


--
-- Name: project project_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.project
    ADD CONSTRAINT project_pkey PRIMARY KEY (name);


--
-- Name: report report_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.report
    ADD CONSTRAINT report_pkey PRIMARY KEY (capture_id, number);


--
-- Name: session session_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.session
    ADD CONSTRAINT session_pkey PRIMARY KEY (hash);


--
-- Name: share share_hash_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.share
    ADD CONSTRAINT share_hash_key UNIQUE (hash);


--
-- Name: share share_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.share
    ADD CONSTRAINT share_pkey PRIMARY KEY (id);


--
-- Name: short_link short_link_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.short_link
    ADD CONSTRAINT short_link_pkey PRIMARY KEY (capture_id, id);


--
-- Name: summary summary_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.summary
    ADD CONSTRAINT summary_pkey PRIMARY KEY (capture_id);


--
-- Name: ticket ticket_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.ticket
    ADD CONSTRAINT ticket_pkey PRIMARY KEY (hash);


--
-- Name: token token_hash_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.token
    ADD CONSTRAINT token_hash_key UNIQUE (hash);


--
-- Name: token token_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.token
    ADD CONSTRAINT token_pkey PRIMARY KEY (id);


--
-- Name: upload_part upload_part_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.upload_part
    ADD CONSTRAINT upload_part_pkey PRIMARY KEY (upload_id, start);


--
-- Name: upload upload_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.upload
    ADD CONSTRAINT upload_pkey PRIMARY KEY (id);


--
-- Name: upload upload_retry_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.upload
    ADD CONSTRAINT upload_retry_key_key UNIQUE (retry_key);


--
-- Name: audit_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX audit_by_age ON public.audit USING btree (created_at, id);


--
-- Name: capture_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX capture_by_age ON public.capture USING btree (created_at, id);


--
-- Name: capture_by_content; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX capture_by_content ON public.capture USING btree (sha256);


--
-- Name: capture_by_project; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX capture_by_project ON public.capture USING btree (project, created_at, id);


--
-- Name: capture_by_retry_key; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX capture_by_retry_key ON public.capture USING btree (retry_key);


--
-- Name: capture_deleted; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX capture_deleted ON public.capture USING btree (deleted_at) WHERE (deleted_at IS NOT NULL);


--
-- Name: comment_by_time; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX comment_by_time ON public.comment USING btree (capture_id, ts);


--
-- Name: label_by_value; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX label_by_value ON public.label USING btree (name, value, capture_id);


--
-- Name: pinned_result_by_capture; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX pinned_result_by_capture ON public.pinned_result USING btree (capture_id);


--
-- Name: share_by_capture; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX share_by_capture ON public.share USING btree (capture_id);


--
-- Name: capture capture_project_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.capture
    ADD CONSTRAINT capture_project_fkey FOREIGN KEY (project) REFERENCES public.project(name) ON UPDATE CASCADE;


--
-- Name: comment comment_capture_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.comment
    ADD CONSTRAINT comment_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.capture(id) ON DELETE CASCADE;


--
-- Name: job job_capture_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.job
    ADD CONSTRAINT job_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.capture(id) ON DELETE CASCADE;


--
-- Name: label label_capture_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.label
    ADD CONSTRAINT label_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.capture(id) ON DELETE CASCADE;


--
-- Name: layout layout_project_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.layout
    ADD CONSTRAINT layout_project_fkey FOREIGN KEY (project) REFERENCES public.project(name) ON UPDATE CASCADE ON DELETE CASCADE;


--
-- Name: member member_account_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.member
    ADD CONSTRAINT member_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.account(id) ON DELETE CASCADE;


--
-- Name: member member_project_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.member
    ADD CONSTRAINT member_project_fkey FOREIGN KEY (project) REFERENCES public.project(name) ON UPDATE CASCADE ON DELETE CASCADE;


--
-- Name: pinned_result pinned_result_capture_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pinned_result
    ADD CONSTRAINT pinned_result_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.capture(id) ON DELETE CASCADE;


--
-- Name: project_pack project_pack_pack_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.project_pack
    ADD CONSTRAINT project_pack_pack_fkey FOREIGN KEY (pack) REFERENCES public.pack(name) ON DELETE CASCADE;


--
-- Name: project_pack project_pack_project_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.project_pack
    ADD CONSTRAINT project_pack_project_fkey FOREIGN KEY (project) REFERENCES public.project(name) ON UPDATE CASCADE ON DELETE CASCADE;


--
-- Name: report report_capture_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.report
    ADD CONSTRAINT report_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.capture(id) ON DELETE CASCADE;


--
-- Name: session session_account_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.session
    ADD CONSTRAINT session_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.account(id) ON DELETE CASCADE;


--
-- Name: share share_account_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.share
    ADD CONSTRAINT share_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.account(id) ON DELETE CASCADE;


--
-- Name: share share_capture_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.share
    ADD CONSTRAINT share_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.capture(id) ON DELETE CASCADE;


--
-- Name: short_link short_link_capture_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.short_link
    ADD CONSTRAINT short_link_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.capture(id) ON DELETE CASCADE;


--
-- Name: summary summary_capture_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.summary
    ADD CONSTRAINT summary_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.capture(id) ON DELETE CASCADE;


--
-- Name: token token_account_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.token
    ADD CONSTRAINT token_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.account(id) ON DELETE CASCADE;


--
-- Name: token token_project_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.token
    ADD CONSTRAINT token_project_fkey FOREIGN KEY (project) REFERENCES public.project(name) ON UPDATE CASCADE ON DELETE CASCADE;


--
-- Name: upload_part upload_part_upload_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.upload_part
    ADD CONSTRAINT upload_part_upload_id_fkey FOREIGN KEY (upload_id) REFERENCES public.upload(id) ON DELETE CASCADE;


--
-- PostgreSQL database dump complete
--


