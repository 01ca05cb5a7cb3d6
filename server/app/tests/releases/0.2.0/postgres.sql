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
-- Name: account_group; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.account_group (
    account_id text NOT NULL,
    name text NOT NULL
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
    target text,
    project_id text,
    actor_id text,
    capture_name text
);


--
-- Name: capture; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.capture (
    id text NOT NULL,
    project_id text NOT NULL,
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
    idempotency_key text,
    index_build text,
    error_code text,
    report_version text,
    pack_ids text DEFAULT '[]'::text NOT NULL,
    packs_left_behind text DEFAULT '[]'::text NOT NULL,
    version bigint DEFAULT 1 NOT NULL,
    gate text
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
    created_at bigint NOT NULL,
    author_id text
);


--
-- Name: derived_counter; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.derived_counter (
    project_id text NOT NULL,
    name text NOT NULL,
    formula text NOT NULL,
    unit text NOT NULL
);


--
-- Name: highlights; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.highlights (
    capture_id text NOT NULL,
    version text NOT NULL,
    body text NOT NULL
);


--
-- Name: installation; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.installation (
    store_id text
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
    created_at bigint NOT NULL,
    is_background bigint DEFAULT 0 NOT NULL,
    worker_kills bigint DEFAULT 0 NOT NULL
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
    project_id text NOT NULL,
    name text NOT NULL,
    is_default bigint NOT NULL,
    tracks text NOT NULL,
    version bigint DEFAULT 1 NOT NULL
);


--
-- Name: member; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.member (
    project_id text NOT NULL,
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
    id text NOT NULL,
    builtin bigint NOT NULL,
    version bigint NOT NULL,
    name text DEFAULT ''::text NOT NULL,
    project_id text,
    is_deleted bigint DEFAULT 0 NOT NULL,
    was_shared bigint DEFAULT 0 NOT NULL
);


--
-- Name: pack_version; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.pack_version (
    pack_id text NOT NULL,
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
    id text NOT NULL,
    created_at bigint NOT NULL,
    retention_days bigint,
    name text DEFAULT ''::text NOT NULL,
    quota_mb bigint
);


--
-- Name: project_group; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.project_group (
    project_id text NOT NULL,
    name text NOT NULL,
    role text NOT NULL
);


--
-- Name: project_pack; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.project_pack (
    project_id text NOT NULL,
    pack_id text NOT NULL,
    enabled bigint NOT NULL
);


--
-- Name: project_role; Type: VIEW; Schema: public; Owner: -
--

CREATE VIEW public.project_role AS
 SELECT member.account_id,
    member.project_id,
    member.role
   FROM public.member
UNION ALL
 SELECT account_group.account_id,
    project_group.project_id,
    project_group.role
   FROM (public.account_group
     JOIN public.project_group USING (name));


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
    expires_at bigint NOT NULL,
    token_id text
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
    metrics text NOT NULL,
    version text DEFAULT ''::text NOT NULL,
    fails_integrity bigint DEFAULT 0 NOT NULL
);


--
-- Name: ticket; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.ticket (
    hash text NOT NULL,
    purpose text NOT NULL,
    subject text NOT NULL,
    expires_at bigint NOT NULL,
    maker_id text
);


--
-- Name: token; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.token (
    id text NOT NULL,
    hash text NOT NULL,
    account_id text,
    name text NOT NULL,
    project_id text,
    scope text NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint,
    used_at bigint,
    maker_id text
);


--
-- Name: token_exclusion; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.token_exclusion (
    token_id text NOT NULL,
    project_id text NOT NULL
);


--
-- Name: upload; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.upload (
    id text NOT NULL,
    uploader text NOT NULL,
    idempotency_key text NOT NULL,
    capture text NOT NULL,
    size bigint NOT NULL,
    received bigint NOT NULL,
    expires_at bigint NOT NULL,
    project_id text,
    metadata text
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

INSERT INTO public._sqlx_migrations VALUES (1, 'library', '2026-12-31 06:43:56.399326+00', true, '\xfc0c2f90cbeb25995166c6e7ec487c0c76f75fc24c44c4bc7f77ee725a225ff26ded0fa710487274ac3afd1eeb322052', 17523287);
INSERT INTO public._sqlx_migrations VALUES (2, 'sharing', '2026-12-31 06:43:56.418887+00', true, '\xd4eaa39b2f481c90d0199c86b361803b110285671cfefd2c29add5e74d0ed893dbb2f09c9d852df9a327f9ba5ecc1c0b', 5423429);
INSERT INTO public._sqlx_migrations VALUES (3, 'teams', '2026-12-31 06:43:56.424575+00', true, '\xf6064f0d6b16ff67b7eac1838e42bae387b4209e6310480d85595f8fad385c8f052932f7032e67dbb329a0dd1efb57f1', 25724216);
INSERT INTO public._sqlx_migrations VALUES (4, 'trends', '2026-12-31 06:43:56.450592+00', true, '\xb6e5c5b478f20b945d10b5e06417de29e64405d4ec124e4b6df49f8be7c405a76983e72d8c3e08328f113d31ee6b58f4', 1572169);
INSERT INTO public._sqlx_migrations VALUES (5, 'codes', '2026-12-31 06:43:56.452315+00', true, '\xae19363463d40560e47a5345682e44f106e8d9ee3dc149e0caf66a1c3fd11569a89a3866e7bdd558768ea5ecff63c2bc', 2381684);
INSERT INTO public._sqlx_migrations VALUES (6, 'metrics', '2026-12-31 06:43:56.454858+00', true, '\xfec428caf67249034ed06913e7ff142f6447e2b142bac19bd7fb81660a30c1940d7cf79f775614c695541e82587171b6', 7148878);
INSERT INTO public._sqlx_migrations VALUES (7, 'ids', '2026-12-31 06:43:56.462278+00', true, '\x59309b98b5164c6f894443799735b1170c51bc501f54c0733ec361f3ec5536415deddd00eac1e203a99026bcd8603bb0', 5745433);
INSERT INTO public._sqlx_migrations VALUES (8, 'access', '2026-12-31 06:43:56.468342+00', true, '\x603c0d5de40a4cd24b951b9293136d008a26e861a0a3381ff5c6ba7cb1e832e9fb3f930935cd6ae5b77694fbdd2948f6', 14624087);
INSERT INTO public._sqlx_migrations VALUES (9, 'quotas', '2026-12-31 06:43:56.483349+00', true, '\xc4a3ffec4c800c4c7029bd3b03e6fff2293237bf8c865bc9591e868e95a9a3d85a8117013f7451200504d507a1bc3ff0', 957548);
INSERT INTO public._sqlx_migrations VALUES (10, 'departures', '2026-12-31 06:43:56.484429+00', true, '\x3f716cb4e98f77d795a032e5d976bb03dac8f129ce2e04d0ac032d00fca3547992be8729f10ea1247d4c4d445c99ded1', 6279765);
INSERT INTO public._sqlx_migrations VALUES (11, 'pack_ids', '2026-12-31 06:43:56.490869+00', true, '\x61c5fa616e4fc7eabc4102cf126941c513335e4cfee167c7f22719c53182e12017f1d95883384b965ea730cfaae22644', 44589067);
INSERT INTO public._sqlx_migrations VALUES (12, 'link_makers', '2026-12-31 06:43:56.535604+00', true, '\xfa35649c0c34661f82d6d3883c0bfce0dada424ff1a04fc4e6b2626fabe34ffbe321e8302b116bcbf8bb449512180ed8', 898609);
INSERT INTO public._sqlx_migrations VALUES (13, 'versions', '2026-12-31 06:43:56.536577+00', true, '\xd64f6afc0f384ddeb8bc6000c5c3a2041cafd74f972231aa56482178513d7c62db6bcd9242c4d213500875cab70667bd', 737266);
INSERT INTO public._sqlx_migrations VALUES (14, 'highlights', '2026-12-31 06:43:56.537396+00', true, '\x938b1671c0de880725885c126c32873ec8e64c428f6d5fe7e7afdf35d80a2974f64031e06e8435af81734373ff8521c8', 6378462);
INSERT INTO public._sqlx_migrations VALUES (15, 'derived_counters', '2026-12-31 06:43:56.543909+00', true, '\xabfb01e1598cfc7554a7fe1f8d4ddb1dcfb8f64ae5564b7ffeb935f8e0df1b698ab44c632ea06ee2b25a5923e971ed7e', 1886581);


--
-- Data for Name: account; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.account VALUES ('917527ed8d0afafaa65b497d', 'root', '$argon2id$v=19$m=19456,t=2,p=1$dgBk4EAhEkDOVA1+JbQ8ig$xZVsmuq9W0wjDXZv4p6dzNr9MPcNbiee9ciJwccDS9o', NULL, 1, 0, 1798699436781);
INSERT INTO public.account VALUES ('e204093eecd758c5e09c8f17', 'dev', '$argon2id$v=19$m=19456,t=2,p=1$QMWEGrL2jh41Y3M3jXy9Lw$Yrt9QJfh1EecTkEr++5n7PRIUMNbey84xVwOmGVc/Vg', NULL, 0, 0, 1798699437052);


--
-- Data for Name: account_group; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: audit; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.audit VALUES ('1677e31eae36a7b3e81569f1', 1798699436799, '(local)', '127.0.0.1', 'account.add', NULL, 'root as admin', NULL, NULL, NULL);
INSERT INTO public.audit VALUES ('9e5038f9d711a7fa0986f7f1', 1798699436892, 'root', '127.0.0.1', 'password.set', NULL, NULL, NULL, '917527ed8d0afafaa65b497d', NULL);
INSERT INTO public.audit VALUES ('1967800e3981cb25f70a80a9', 1798699436908, 'root', '127.0.0.1', 'project.add', 'game', NULL, 'ea2a500b0684319b375ebd7b', '917527ed8d0afafaa65b497d', NULL);
INSERT INTO public.audit VALUES ('1b2bdadf93544a4d45f32160', 1798699437041, 'root', '127.0.0.1', 'pack.save', NULL, 'budget', NULL, '917527ed8d0afafaa65b497d', NULL);
INSERT INTO public.audit VALUES ('385e7b1f5e4cc07f3162c465', 1798699437059, 'root', '127.0.0.1', 'account.add', NULL, 'dev', NULL, '917527ed8d0afafaa65b497d', NULL);
INSERT INTO public.audit VALUES ('aade3f36809a9ab972a0bfc0', 1798699437150, 'dev', '127.0.0.1', 'password.set', NULL, NULL, NULL, 'e204093eecd758c5e09c8f17', NULL);
INSERT INTO public.audit VALUES ('17ec26c237182da8e892e0a3', 1798699437188, 'root', '127.0.0.1', 'member.set', 'game', 'dev as member', 'ea2a500b0684319b375ebd7b', '917527ed8d0afafaa65b497d', NULL);
INSERT INTO public.audit VALUES ('859eff3d4f169ae7b03f8d8e', 1798699437459, 'dev', '127.0.0.1', 'capture.upload', 'game', '6d79aab403a7d0bf688dfc90', 'ea2a500b0684319b375ebd7b', 'e204093eecd758c5e09c8f17', 'training.json');
INSERT INTO public.audit VALUES ('28442ef7e29fec0e570c2668', 1798699437510, 'dev', '127.0.0.1', 'comment.add', 'game', '6d79aab403a7d0bf688dfc90', 'ea2a500b0684319b375ebd7b', 'e204093eecd758c5e09c8f17', 'training.json');
INSERT INTO public.audit VALUES ('1aec43803ed2f3ac0615a2bd', 1798699437568, 'dev', '127.0.0.1', 'layout.save', 'game', 'mine', 'ea2a500b0684319b375ebd7b', 'e204093eecd758c5e09c8f17', NULL);
INSERT INTO public.audit VALUES ('2130a76ab0a700c500393804', 1798699437593, 'dev', '127.0.0.1', 'share.add', 'game', '6d79aab403a7d0bf688dfc90', 'ea2a500b0684319b375ebd7b', 'e204093eecd758c5e09c8f17', 'training.json');
INSERT INTO public.audit VALUES ('195954fef14da08a4ef4a5f5', 1798699437613, 'root', '127.0.0.1', 'token.add', NULL, 'admin (admin)', NULL, '917527ed8d0afafaa65b497d', NULL);


--
-- Data for Name: capture; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.capture VALUES ('6d79aab403a7d0bf688dfc90', 'ea2a500b0684319b375ebd7b', 'training.json', '5443bd0a33537ffbd259180dd5af0208002e07f7a0fc9bb5f2645c6f1f9ac660', 11681, 'ready', NULL, 'chrome-json', 'fail', NULL, '["budget"]', 1798699437256, 0, 0, '{"branch":"main"}', 'training.json
branch=main', NULL, NULL, 'e204093eecd758c5e09c8f17', NULL, NULL, NULL, '77aae9aac1c6c5d5-6', '["89018b8418a03b13ef6c7127"]', '[]', 1, NULL);


--
-- Data for Name: comment; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.comment VALUES ('303dbd01fab25aa53ad61157', '6d79aab403a7d0bf688dfc90', 'Look here', 'dev', 1000100, NULL, NULL, NULL, 1798699437494, 'e204093eecd758c5e09c8f17');


--
-- Data for Name: derived_counter; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: highlights; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.highlights VALUES ('6d79aab403a7d0bf688dfc90', '77aae9aac1c6c5d5-6', '{"device":"Synthetic GPU","rank_count":1,"step_time":3990000.0,"busy_share":42.99534217126478,"finding":{"severity":"error","message":"ProfilerStep#0 is long (And 1 more like it.)"}}');


--
-- Data for Name: installation; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.installation VALUES ('71a7ad7fc87e9df396f4d163');


--
-- Data for Name: job; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: label; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.label VALUES ('6d79aab403a7d0bf688dfc90', 'branch', 'main');


--
-- Data for Name: layout; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.layout VALUES ('ea2a500b0684319b375ebd7b', 'mine', 0, '{"opened":[],"closed":[],"pinned":[],"hidden":[],"places":[],"heights":[],"filter":"main","sql":[]}', 1);


--
-- Data for Name: member; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.member VALUES ('ea2a500b0684319b375ebd7b', 'e204093eecd758c5e09c8f17', 'member');


--
-- Data for Name: original; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.original VALUES ('5443bd0a33537ffbd259180dd5af0208002e07f7a0fc9bb5f2645c6f1f9ac660', 0, 1798699437237);


--
-- Data for Name: pack; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.pack VALUES ('2a5dc95aa4ba5f8303f67bb5', 1, 1, 'integrity', NULL, 0, 0);
INSERT INTO public.pack VALUES ('97799dc716579eea5d826cf4', 1, 1, 'agi-adreno', NULL, 0, 0);
INSERT INTO public.pack VALUES ('04e662f12be622f7cae8ef92', 1, 1, 'agi-adreno-legacy', NULL, 0, 0);
INSERT INTO public.pack VALUES ('20d6a0ca1eb9d0ed4380990a', 1, 1, 'agi-mali', NULL, 0, 0);
INSERT INTO public.pack VALUES ('9b061f594e878afaebe0d4c5', 1, 1, 'agi-powervr', NULL, 0, 0);
INSERT INTO public.pack VALUES ('49ce79afc38d10cd921984e0', 1, 1, 'agi-generic', NULL, 0, 0);
INSERT INTO public.pack VALUES ('d9741bb8efb874f2fc8b9507', 1, 1, 'roctx', NULL, 0, 0);
INSERT INTO public.pack VALUES ('9c2105fb643723554bb3ca4e', 1, 1, 'amd-smi', NULL, 0, 0);
INSERT INTO public.pack VALUES ('e7514b0448193860633c64e7', 1, 1, 'gpa', NULL, 0, 0);
INSERT INTO public.pack VALUES ('68a85f17fca5756c5f879791', 1, 1, 'rgp', NULL, 0, 0);
INSERT INTO public.pack VALUES ('cd97d71c365d891626641b94', 1, 1, 'clintercept', NULL, 0, 0);
INSERT INTO public.pack VALUES ('8b41b6b335041462d7d0b6dd', 1, 1, 'advice', NULL, 0, 0);
INSERT INTO public.pack VALUES ('89018b8418a03b13ef6c7127', 0, 1, 'budget', NULL, 0, 0);


--
-- Data for Name: pack_version; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.pack_version VALUES ('2a5dc95aa4ba5f8303f67bb5', 1, 'Whether the capture is whole: nothing lost, cut off or out of order.', 'name = "integrity"
description = "Whether the capture is whole: nothing lost, cut off or out of order."
stops_comparison = "on-error"

# What a rule below needs in order to say anything about times.
[[view]]
name = "timeline"
sql = "SELECT 1 FROM trace_bounds WHERE end_ts > start_ts"

[[view]]
name = "launch_name"
sql = "SELECT track_id, name, count FROM slice_summary WHERE kind = ''api'' AND role = ''launch''"

# Launches that lead to no kernel. With HSA or the driver traced, the link leaves a call inside the launch, or around it.
# Those between the start and the end of a graph capture in their process are recorded, and rightly do not run.
[[view]]
name = "lone_launch"
sql = """
WITH moment AS (
  SELECT call.id, call.name, call.ts, call.track_id, call.role
  FROM launch_name CROSS JOIN slice call USING (track_id, name)
  WHERE call.flows_out = 0
    AND NOT EXISTS (SELECT 1 FROM slice inner_call CROSS JOIN flow ON slice_out = inner_call.id WHERE parent_id = call.id)
    AND NOT EXISTS (SELECT 1 FROM slice WHERE id = call.parent_id AND role = ''launch'' AND flows_out > 0)
  UNION ALL
  SELECT call.id, call.name, call.ts, call.track_id, call.role
  FROM slice_summary summary CROSS JOIN slice call USING (track_id, name)
  WHERE summary.kind = ''api'' AND summary.role IN (''graph_capture_start'', ''graph_capture_end''))
SELECT id, name, ts, track_id FROM (
  SELECT moment.*, max(iif(role = ''graph_capture_start'', ts, NULL)) OVER so_far AS start_ts,
    max(iif(role = ''graph_capture_end'', ts, NULL)) OVER so_far AS end_ts
  FROM moment LEFT JOIN thread_track ON thread_track.id = moment.track_id LEFT JOIN thread USING (utid)
  WINDOW so_far AS (PARTITION BY upid ORDER BY ts))
WHERE role = ''launch'' AND (start_ts IS NULL OR end_ts >= start_ts)"""

# The trace that each track is part of. The tables of one run are several files, and count as one trace.
[[view]]
name = "track_trace"
sql = """
SELECT track.id AS track_id, iif(format LIKE ''%-csv'', -1, source.id) AS trace,
  iif(format LIKE ''%-csv'' OR (SELECT count(*) FROM source) = 1, ''the capture'', path) AS trace_name
FROM track JOIN source ON source.id = track.source_id"""

[[view]]
name = "false_time"
sql = """
SELECT slice_id, cause, slice.name, slice.ts, slice.dur, other.name AS other_name,
  iif(is_certain, ''error'', ''warning'') AS rule_severity
FROM impossible_time CROSS JOIN slice ON slice.id = slice_id LEFT JOIN slice other ON other.id = other_slice_id"""

[[rule]]
id = "not-empty"
description = "The capture holds events."
needs = "SELECT 1"
violations = """
WITH recorded AS (
  SELECT track_id FROM slice_summary WHERE role IS NOT ''recording''
  UNION ALL SELECT track_id FROM slice WHERE dur = -1
  UNION ALL SELECT track_id FROM counter_summary WHERE count > 0),
empty AS (
  SELECT ''The capture'' AS subject, EXISTS (SELECT 1 FROM import_issue WHERE code = ''unread'') AS unread, 1 AS is_all
  WHERE NOT EXISTS (SELECT 1 FROM recorded) AND NOT EXISTS (SELECT 1 FROM counter_sample)
    AND NOT EXISTS (SELECT 1 FROM measurement) AND NOT EXISTS (SELECT 1 FROM sched)
    AND NOT EXISTS (SELECT 1 FROM log_line) AND NOT EXISTS (SELECT 1 FROM stack_sample)
  UNION ALL
  SELECT path, EXISTS (SELECT 1 FROM import_issue WHERE code = ''unread'' AND source_id = source.id), 0
  FROM source
  WHERE id IN (SELECT source_id FROM import_issue WHERE code = ''no_events'')
    OR format = ''chrome-json'' AND (SELECT count(format) FROM source) > 1
    AND id NOT IN (SELECT source_id FROM recorded CROSS JOIN track ON track.id = track_id))
SELECT subject, iif(unread, ''warning'', ''error'') AS rule_severity,
  iif(unread, ''no events of a kind that tracedock reads'', ''no events'') AS what
FROM empty ORDER BY is_all DESC"""
message = "{subject} holds {what}."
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
SELECT message, count, ts, iif(code NOT IN (''malformed_event'', ''time_out_of_range''), ''error'', ''warning'') AS rule_severity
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
id = "no-dropped-records"
description = "The profiler reports no dropped records or stack samples."
severity = "warning"
needs = "SELECT 1 FROM source WHERE format IN (''nsys'', ''perfetto'')"
absent_message = "Only Nsight Systems and Perfetto report dropped records."
violations = "SELECT message FROM import_issue WHERE code = ''records_dropped''"
message = "{message}"
remedy = """A gap in the timeline may be lost data, not idle time. Record a shorter span or fewer kinds of event. If \
stack samples were lost, sample less often."""

[[rule]]
id = "buffers-flushed"
stops_comparison = "on-warning"
description = "The profiler wrote out the GPU''s work before the program ended."
needs = "SELECT 1 FROM source WHERE format = ''nsys''"
absent_message = "Only Nsight Systems says whether it flushed its buffers."
violations = """
SELECT message, iif(code = ''nothing_flushed'', ''error'', ''warning'') AS rule_severity FROM import_issue
WHERE code IN (''nothing_flushed'', ''not_flushed'') ORDER BY rule_severity"""
message = "{message}"
remedy = """Let the program exit by itself, or have it call `cudaProfilerStop` before it can be killed. To keep most \
of a run that crashes, record with `--cuda-flush-interval 1000`."""

[[rule]]
id = "buffer-large-enough"
description = "The trace buffer held all that was recorded."
severity = "warning"
needs = "SELECT 1 FROM source WHERE format IN (''perfetto'', ''chrome-json'', ''xplane'')"
absent_message = "Only Perfetto traces, Chrome JSON and XPlane profiles report a full buffer."
violations = "SELECT message FROM import_issue WHERE code IN (''buffer_overwritten'', ''buffer_full'')"
message = "{message}"
remedy = """Unless you meant to keep only part of the run, record less or enlarge the buffer. For Perfetto, raise \
`size_kb` or set `write_into_file`; for PyTorch, `ACTIVITIES_MAX_GPU_BUFFER_SIZE_MB` in the file that `KINETO_CONFIG` \
names; for VizTracer, `--tracer_entries`; for JAX, `gpu_max_activity_api_events` and `gpu_max_callback_api_events` in \
the `advanced_configuration` of its `ProfileOptions`."""

[[rule]]
id = "no-profiler-errors"
description = "The profiler reports no error of its own."
severity = "warning"
needs = "SELECT 1 FROM source WHERE format IN (''nsys'', ''ncu-csv'', ''xplane'')"
absent_message = "Only Nsight Systems, Nsight Compute and XPlane profiles record the profiler''s errors."
violations = "SELECT message FROM import_issue WHERE code = ''profiler_error''"
message = "{message}"
remedy = """What the profiler recorded may be incomplete. Check that the program runs by itself, that no other \
profiler is attached, and that you may read the GPU''s counters. For Nsight Systems, `nsys status --environment` says \
what the machine allows."""

[[rule]]
id = "all-ranks-present"
description = "No rank of the job is missing. One rank by itself counts as whole."
severity = "warning"
stops_comparison = "unless-shared"
violations = """
WITH RECURSIVE present AS (SELECT DISTINCT int_value AS rank FROM metadata WHERE name = ''rank'' AND int_value >= 0),
job AS (
  SELECT max(int_value) AS size, (SELECT count(*) FROM present) AS found FROM metadata WHERE name = ''world_size''
  HAVING count(DISTINCT int_value) = 1),
numbers(rank) AS (SELECT 0 UNION ALL SELECT rank + 1 FROM numbers, job WHERE rank + 1 < min(size, found + 8)),
missing AS (SELECT rank FROM numbers WHERE rank NOT IN present LIMIT 8)
SELECT found, size,
  (SELECT group_concat(rank, '', '') FROM missing) || iif(size - found > 8, '' and more'', '''') AS ranks
FROM job WHERE found > 1 AND found < size"""
message = "The capture has {found} of the job''s {size} ranks. Missing: {ranks}."
remedy = """Unless you meant to profile only some ranks, check that every rank wrote its trace, under a name of its \
own, and that all were collected. The slowest rank may be a missing one."""

[[rule]]
id = "ranks-told-apart"
description = "No file mixes the GPU work of several ranks."
severity = "warning"
stops_comparison = "on-warning"
violations = "SELECT message FROM import_issue WHERE code = ''mixed_ranks''"
message = "{message}"
remedy = "Send each rank''s own file, in one folder or archive. Or merge them with an offset in each rank''s `pid`."

# By itself, such a trace may be of a program that ran on the CPU. The rule `gpu-activity-recorded` judges it so.
[[rule]]
id = "all-ranks-use-gpus"
description = "No PyTorch trace lacks the GPU activity that the others have."
severity = "warning"
stops_comparison = "on-warning"
violations = """
SELECT path FROM import_issue JOIN source ON source.id = source_id
WHERE code = ''no_gpu_activity'' AND severity = ''info'' AND EXISTS (
  SELECT 1 FROM slice_summary CROSS JOIN track ON track.id = track_id CROSS JOIN source other ON other.id = track.source_id
  WHERE kind = ''kernel'' AND other.format = source.format)"""
message = "{path} has no GPU activity, although other traces of the capture have."
remedy = """Unless that process used no GPU, check these in order on its machine. Another profiler may have been \
attached. The profiler may lack permission to use the GPU. GPU activity may not have been asked for."""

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
id = "work-has-times"
description = "All GPU work has a start and an end."
needs = "SELECT 1 FROM slice UNION ALL SELECT 1 FROM import_issue WHERE code = ''untimed_work''"
absent_message = "The capture has no slices."
violations = """
SELECT slice_id, rule_severity, iif(length(name) > 160, substr(name, 1, 159) || ''…'', coalesce(name, ''GPU work''))
  || iif(cause = ''no_start'', '' has no start: its timestamp is 0.'', '' has no length: it ends when it starts.'') AS what
FROM false_time WHERE cause IN (''no_start'', ''no_length'')
UNION ALL
SELECT NULL, ''error'', message || '' Count: '' || count || ''.'' FROM import_issue WHERE code = ''untimed_work''
ORDER BY rule_severity"""
message = "{what}"
remedy = """The profiler did not get those timestamps from the driver, so GPU time is wrong. Record again in a fresh \
process with no other profiler attached. If that does not help, update the driver and the profiler."""

[[rule]]
id = "work-fits-the-run"
description = "No slice lies far outside the run."
stops_comparison = "on-warning"
needs = "SELECT 1 FROM slice"
absent_message = "The capture has no slices."
violations = """
SELECT slice_id, name, dur, rule_severity, CASE
  WHEN cause = ''outside_run'' THEN ''starts far from every call and from the other GPU work''
  WHEN other_name IS NOT NULL THEN ''ends long after the rest of the run, although the host waited in '' || other_name
  ELSE ''lasts far beyond the rest of the run'' END AS what
FROM false_time WHERE cause IN (''longer_than_run'', ''outside_run'') ORDER BY rule_severity, dur DESC"""
message = "{name}, of {dur}, {what}."
remedy = """One of its timestamps wrapped around or comes from another clock, so totals that include it are wrong. \
Record again. If it comes back, update the driver and the profiler."""

[[rule]]
id = "queues-run-in-order"
description = "No GPU work lasts far beyond the kernels that follow it on its queue."
needs = "SELECT 1 FROM slice"
absent_message = "The capture has no slices."
violations = """
SELECT slice_id, name, dur, other_name, rule_severity FROM false_time WHERE cause = ''across_successors''
ORDER BY rule_severity, dur DESC"""
message = "{name} lasts {dur}, across {other_name} and what else follows it on its queue."
remedy = """A stream runs its work in order, so the recorded end is false, and so are GPU time and the ranking of \
kernels. Record again. If it comes back, update the driver and the profiler."""

[[rule]]
id = "calls-end-with-callers"
description = "No call goes on long after its caller returned."
needs = "SELECT 1 FROM slice"
absent_message = "The capture has no slices."
violations = """
SELECT slice_id, name, dur, other_name, rule_severity FROM false_time WHERE cause = ''outlives_caller''
ORDER BY rule_severity, dur DESC"""
message = "{name} lasts {dur}, and so outlives its caller, {other_name}."
remedy = """The profiler missed the call''s return and ended it later, as when it stopped, so the host''s times are wrong. With \
PyTorch, record without `with_stack=True`, or with a newer release."""

[[rule]]
id = "clocks-convert"
description = "All times are on one clock."
severity = "warning"
needs = "SELECT 1 FROM timeline UNION ALL SELECT 1 FROM import_issue WHERE code = ''clock_unconvertible''"
absent_message = "The capture has no times."
violations = "SELECT message, count FROM import_issue WHERE code IN (''clock_unconvertible'', ''clocks_assumed'')"
message = "{message} Count: {count}."
remedy = "Have each writer emit a clock snapshot that holds both its clock and the trace''s, or record on one clock."

# Clocks drift apart by microseconds, or by milliseconds in a long run. Beyond that, steps and gaps mean nothing.
[[rule]]
id = "work-follows-launch"
description = "No kernel or copy starts before the call that launched it."
severity = "warning"
needs = "SELECT 1 FROM slice_summary WHERE kind IN (''kernel'', ''copy'') AND EXISTS (SELECT 1 FROM flow)"
absent_message = "The capture links no call to GPU work."
violations = """
SELECT work.id AS slice_id, work.name, call.name AS call_name, call.ts - work.ts AS early_ns,
  iif(call.ts - work.ts >= 100e6, ''error'', ''warning'') AS rule_severity
FROM flow CROSS JOIN slice call ON call.id = slice_out CROSS JOIN slice work ON work.id = slice_in
WHERE is_backwards = 1 AND call.kind = ''api'' AND work.kind IN (''kernel'', ''copy'')
  AND work.id NOT IN (SELECT slice_id FROM impossible_time)
ORDER BY early_ns DESC"""
message = "{name} starts {early_ns} before its launch, {call_name}."
remedy = """The GPU''s clock has drifted from the host''s, so launch delays and idle causes are off by as much. \
Durations on each side still hold. Record a shorter run in a fresh process."""

# A counter run has a range in place of each kernel.
[[rule]]
id = "gpu-work-recorded"
description = "The capture has the GPU''s work as well as the calls that launch it."
severity = "warning"
stops_comparison = "on-warning"
needs = "SELECT 1 FROM launch_name"
absent_message = "The capture has no calls that launch kernels."
violations = """
SELECT sum(count) AS calls, min(track_id) AS track_id, trace_name
FROM launch_name JOIN track_trace launching USING (track_id)
GROUP BY trace
HAVING trace NOT IN (
    SELECT trace FROM slice_summary CROSS JOIN track_trace USING (track_id) WHERE kind = ''kernel'' OR role = ''counter_range'')
  AND (NOT EXISTS (SELECT 1 FROM slice_summary WHERE kind = ''api'' AND role = ''graph_capture_start'')
    OR trace IN (SELECT trace FROM lone_launch JOIN track_trace USING (track_id)))"""
message = "Kernels were launched by {calls:#call}, but {trace_name} holds no kernel."
remedy = """Unless you meant to trace calls alone, check these in order. Another profiler, such as Nsight Systems, may \
have been attached: only one can use CUPTI or ROCm''s tracer. The profiler may lack permission to use the GPU. Kernel \
tracing may be off: `--kernel-trace` for rocprofv3, `ProfilerActivity.CUDA` or `XPU` for PyTorch. The program may \
not have exited cleanly."""

# Where there are launches, the rule above says it.
[[rule]]
id = "gpu-activity-recorded"
description = "No trace lacks the GPU activity of a program that used a GPU."
severity = "warning"
stops_comparison = "on-warning"
violations = """
SELECT message, iif(severity = ''info'', ''advice'', ''warning'') AS rule_severity FROM import_issue
WHERE code = ''no_gpu_activity''
  AND source_id NOT IN (SELECT source_id FROM launch_name JOIN track ON track.id = track_id)"""
message = "{message}"
remedy = """Unless you meant to profile the CPU alone, check these in order. Another profiler, such as Nsight Systems, \
may have been attached: only one can use CUPTI or ROCm''s tracer. The profiler may lack permission to use the GPU. GPU \
activity may not have been asked for: pass `ProfilerActivity.CUDA` to PyTorch, or a `device_tracer_level` of 1 to \
JAX or TensorFlow."""

# A recording can stop before its last launches run.
[[rule]]
id = "launches-have-kernels"
description = "Every launch has its kernel."
severity = "warning"
stops_comparison = "on-warning"
tolerated = "SELECT sum(count) / 100 FROM slice_summary WHERE kind = ''kernel''"
needs = """
SELECT 1 FROM launch_name
WHERE EXISTS (SELECT 1 FROM slice WHERE kind = ''kernel'' AND EXISTS (SELECT 1 FROM flow WHERE slice_in = slice.id))"""
absent_message = "The capture links no launch to a kernel."
violations = """
SELECT id AS slice_id, name, ts FROM lone_launch CROSS JOIN track_trace USING (track_id)
WHERE trace IN (SELECT trace FROM slice_summary CROSS JOIN track_trace USING (track_id) WHERE kind = ''kernel'')
  AND ts < (SELECT end_ts - min(1000000, (end_ts - start_ts) / 500) FROM trace_bounds)
ORDER BY ts"""
message = "The launch {name} at {ts} has no kernel."
remedy = """The profiler dropped those kernels, so the GPU looks idler than it was. Profile in a fresh process and \
discard the first steps."""

# Some tracers link no work to a graph''s launch, so a bare launch counts only where another has kernels, or nothing has.
# A graph may hold copies alone, but hardly fills alone.
[[rule]]
id = "graphs-have-work"
description = "Every launch of a graph has its work."
severity = "warning"
stops_comparison = "on-warning"
tolerated = "SELECT sum(count) / 100 FROM slice_summary WHERE kind = ''api'' AND name GLOB ''*GraphLaunch*''"
needs = "SELECT 1 FROM slice_summary WHERE kind = ''api'' AND name GLOB ''*GraphLaunch*''"
absent_message = "The capture launches no graph."
violations = """
WITH graph_launch AS MATERIALIZED (
  SELECT call.id, call.name, call.ts, trace, EXISTS (
      SELECT 1 FROM flow CROSS JOIN slice work ON work.id = slice_in WHERE slice_out = call.id AND work.role IS NOT ''fill''
    ) OR EXISTS (
      SELECT 1 FROM slice inner_call CROSS JOIN flow ON slice_out = inner_call.id WHERE inner_call.parent_id = call.id
    ) OR EXISTS (SELECT 1 FROM slice WHERE id = call.parent_id AND kind = ''api'' AND flows_out > 0) AS has_work
  FROM slice_summary summary CROSS JOIN slice call USING (track_id, name) CROSS JOIN track_trace USING (track_id)
  WHERE summary.kind = ''api'' AND summary.name GLOB ''*GraphLaunch*''
)
SELECT id AS slice_id, name, ts FROM graph_launch
WHERE NOT has_work AND ts < (SELECT end_ts - min(1000000, (end_ts - start_ts) / 500) FROM trace_bounds)
  AND (trace IN (SELECT trace FROM graph_launch WHERE has_work) OR trace NOT IN (
    SELECT trace FROM slice_summary CROSS JOIN track_trace USING (track_id) WHERE kind = ''kernel'' OR role = ''counter_range''))
ORDER BY ts"""
message = "The graph that {name} launched at {ts} has no kernel."
remedy = """The profiler dropped that graph''s kernels, or did not trace kernels, so the GPU looks idler than it was. Record \
fewer steps, in a fresh process with no other profiler attached."""

[[rule]]
id = "read-as-written"
description = "Nothing had to be repaired or guessed."
severity = "warning"
violations = """
SELECT message, count, ts FROM import_issue
WHERE code IN (''repaired_event'', ''not_a_number'', ''mixed_units'', ''timestamps_unusable'', ''unknown_table'', ''invalid_event'',
  ''unknown_version'', ''missing_name'')"""
message = "{message} Count: {count}."
remedy = """If the file was edited or saved from a spreadsheet, send it as the profiler wrote it. If the profiler \
wrote commas in numbers, record with `LC_ALL=C`."""

[[rule]]
id = "work-follows-dispatch"
description = "No kernel of rocprof''s tables begins before it was dispatched."
violations = "SELECT message, count FROM import_issue WHERE code = ''before_dispatch''"
message = "{message} Count: {count}."
remedy = "rocprof has kept an earlier kernel''s start time, so the true duration is lost. Record with rocprofv3 instead."

[[rule]]
id = "no-stored-environment"
description = "The database holds no environment variables."
severity = "warning"
needs = "SELECT 1 FROM source WHERE format IN (''rocpd'', ''nsys'')"
absent_message = "Only rocpd databases and Nsight Systems store the environment."
violations = """
SELECT message, iif(format = ''nsys'', ''Record with `--discard-environment=true`.'',
  ''Before you share the file, set the column `environment` of each `rocpd_info_process` table to ''''{}'''' and run VACUUM.'') AS how
FROM import_issue JOIN source ON source.id = source_id WHERE code = ''environment_stored''"""
message = "{message}"
remedy = "{how} Replace any token that was shared."

[[cause]]
rules = ["ranks-told-apart", "work-follows-launch", "queues-run-in-order", "launches-have-kernels"]
when = "SELECT 1 FROM import_issue WHERE code = ''mixed_ranks''"
message = "Several ranks were merged into one file under the same `pid` for their GPUs, so their work is mixed."
remedy = "Send each rank''s own file, in one folder or archive. Or merge them with an offset in each rank''s `pid`."
', 1798699436608);
INSERT INTO public.pack_version VALUES ('97799dc716579eea5d826cf4', 1, 'Android GPU Inspector''s device validation for Adreno, as of its version 3.3.2.', 'name = "agi-adreno"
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

# Android GPU Inspector skips 10 samples and judges the next 100. Each trace of an upload is judged by itself.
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
WITH declared AS MATERIALIZED (
  SELECT count(*) AS tracks, t.id, s.count AS samples, s.count = s.zero_count AND s.count > 0 AS is_dead
  FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id JOIN track ON track.id = t.id
  WHERE t.name = :name GROUP BY track.source_id
), found AS (
  SELECT * FROM declared UNION ALL SELECT 0, NULL, NULL, NULL WHERE NOT EXISTS (SELECT 1 FROM declared)
), judged AS MATERIALIZED (
  SELECT declared.id, ts, value, CASE :test WHEN ''positive'' THEN value <= 0 WHEN ''zero'' THEN value != 0
    WHEN ''not negative'' THEN value < 0 WHEN ''alive'' THEN value < 0 ELSE 0 END AS is_bad
  FROM declared CROSS JOIN counter_sample
  WHERE counter_sample.id IN (SELECT own.id FROM counter_sample own WHERE own.track_id = declared.id ORDER BY own.ts, own.id LIMIT 100 OFFSET 10)
), totals AS (
  SELECT id, count(*) AS n, sum(is_bad) AS bad, sum(value = 0) AS zeros, avg(value) AS mean,
    min(ts) AS start, max(ts) AS finish, min(iif(is_bad, ts, NULL)) AS first_bad, max(iif(is_bad, value, NULL)) AS bad_value
  FROM judged GROUP BY id
), verdict AS (
  SELECT *, :test IN (''positive'', ''one'', ''alive'', ''not all zero'') AS must_move FROM found LEFT JOIN totals USING (id)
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
    WHEN tracks > 1 THEN ''Record one GPU at a time.''
    WHEN is_dead THEN ''The driver answers with zeros. Allow counter reads on the device, or update its firmware.''
    WHEN samples < 110 THEN ''Enable this counter, and record for longer: 7 s at a sample every 50 ms is enough.''
    ELSE ''Keep the screen unlocked and the app in front, drawing all the time, and record again.''
  END AS advice
FROM finding WHERE problem IS NOT NULL ORDER BY rule_severity, id"""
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
SELECT count(*) FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id JOIN track ON track.id = t.id
WHERE t.origin = ''gpu-driver'' GROUP BY track.source_id HAVING sum(s.count) > 0 AND sum(s.count) = sum(s.zero_count)"""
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
', 1798699436618);
INSERT INTO public.pack_version VALUES ('04e662f12be622f7cae8ef92', 1, 'The nine Adreno counters that Android GPU Inspector tested up to its version 3.3.1. Runs only when named.', 'name = "agi-adreno-legacy"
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

# Android GPU Inspector skips 10 samples and judges the next 100. Each trace of an upload is judged by itself.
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
WITH declared AS MATERIALIZED (
  SELECT count(*) AS tracks, t.id, s.count AS samples, s.count = s.zero_count AND s.count > 0 AS is_dead
  FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id JOIN track ON track.id = t.id
  WHERE t.name = :name GROUP BY track.source_id
), found AS (
  SELECT * FROM declared UNION ALL SELECT 0, NULL, NULL, NULL WHERE NOT EXISTS (SELECT 1 FROM declared)
), judged AS MATERIALIZED (
  SELECT declared.id, ts, value, CASE :test WHEN ''positive'' THEN value <= 0 WHEN ''zero'' THEN value != 0
    WHEN ''not negative'' THEN value < 0 WHEN ''alive'' THEN value < 0 ELSE 0 END AS is_bad
  FROM declared CROSS JOIN counter_sample
  WHERE counter_sample.id IN (SELECT own.id FROM counter_sample own WHERE own.track_id = declared.id ORDER BY own.ts, own.id LIMIT 100 OFFSET 10)
), totals AS (
  SELECT id, count(*) AS n, sum(is_bad) AS bad, sum(value = 0) AS zeros, avg(value) AS mean,
    min(ts) AS start, max(ts) AS finish, min(iif(is_bad, ts, NULL)) AS first_bad, max(iif(is_bad, value, NULL)) AS bad_value
  FROM judged GROUP BY id
), verdict AS (
  SELECT *, :test IN (''positive'', ''one'', ''alive'', ''not all zero'') AS must_move FROM found LEFT JOIN totals USING (id)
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
    WHEN tracks > 1 THEN ''Record one GPU at a time.''
    WHEN is_dead THEN ''The driver answers with zeros. Allow counter reads on the device, or update its firmware.''
    WHEN samples < 110 THEN ''Enable this counter, and record for longer: 7 s at a sample every 50 ms is enough.''
    ELSE ''Keep the screen unlocked and the app in front, drawing all the time, and record again.''
  END AS advice
FROM finding WHERE problem IS NOT NULL ORDER BY rule_severity, id"""
message = "{name} {problem}{expected}."
remedy = "{advice}"

[[cause]]
rules = ["counters"]
when = """
SELECT count(*) FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id JOIN track ON track.id = t.id
WHERE t.origin = ''gpu-driver'' GROUP BY track.source_id HAVING sum(s.count) > 0 AND sum(s.count) = sum(s.zero_count)"""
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
', 1798699436627);
INSERT INTO public.pack_version VALUES ('20d6a0ca1eb9d0ed4380990a', 1, 'Android GPU Inspector''s device validation for Mali.', 'name = "agi-mali"
description = "Android GPU Inspector''s device validation for Mali."
applies = """
SELECT 1 FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id
WHERE t.name IN (SELECT name FROM expected) AND s.count > 0"""

[[view]]
name = "expected"
sql = "SELECT ''gpu-utilization'' AS rule_id, ''GPU utilization'' AS name, ''alive'' AS test"

# Android GPU Inspector skips 10 samples and judges the next 100. Each trace of an upload is judged by itself.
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
WITH declared AS MATERIALIZED (
  SELECT count(*) AS tracks, t.id, s.count AS samples, s.count = s.zero_count AND s.count > 0 AS is_dead
  FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id JOIN track ON track.id = t.id
  WHERE t.name = :name GROUP BY track.source_id
), found AS (
  SELECT * FROM declared UNION ALL SELECT 0, NULL, NULL, NULL WHERE NOT EXISTS (SELECT 1 FROM declared)
), judged AS MATERIALIZED (
  SELECT declared.id, ts, value, CASE :test WHEN ''positive'' THEN value <= 0 WHEN ''zero'' THEN value != 0
    WHEN ''not negative'' THEN value < 0 WHEN ''alive'' THEN value < 0 ELSE 0 END AS is_bad
  FROM declared CROSS JOIN counter_sample
  WHERE counter_sample.id IN (SELECT own.id FROM counter_sample own WHERE own.track_id = declared.id ORDER BY own.ts, own.id LIMIT 100 OFFSET 10)
), totals AS (
  SELECT id, count(*) AS n, sum(is_bad) AS bad, sum(value = 0) AS zeros, avg(value) AS mean,
    min(ts) AS start, max(ts) AS finish, min(iif(is_bad, ts, NULL)) AS first_bad, max(iif(is_bad, value, NULL)) AS bad_value
  FROM judged GROUP BY id
), verdict AS (
  SELECT *, :test IN (''positive'', ''one'', ''alive'', ''not all zero'') AS must_move FROM found LEFT JOIN totals USING (id)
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
    WHEN tracks > 1 THEN ''Record one GPU at a time.''
    WHEN is_dead THEN ''The driver answers with zeros. Allow counter reads on the device, or update its firmware.''
    WHEN samples < 110 THEN ''Enable this counter, and record for longer: 7 s at a sample every 50 ms is enough.''
    ELSE ''Keep the screen unlocked and the app in front, drawing all the time, and record again.''
  END AS advice
FROM finding WHERE problem IS NOT NULL ORDER BY rule_severity, id"""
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
', 1798699436634);
INSERT INTO public.pack_version VALUES ('9b061f594e878afaebe0d4c5', 1, 'Android GPU Inspector''s device validation for PowerVR.', 'name = "agi-powervr"
description = "Android GPU Inspector''s device validation for PowerVR."
applies = """
SELECT 1 FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id
WHERE t.name IN (SELECT name FROM expected) AND s.count > 0"""

[[view]]
name = "expected"
sql = "SELECT ''gpu-clock-speed'' AS rule_id, ''GPU Clock Speed'' AS name, ''not all zero'' AS test"

# Android GPU Inspector skips 10 samples and judges the next 100. Each trace of an upload is judged by itself.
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
WITH declared AS MATERIALIZED (
  SELECT count(*) AS tracks, t.id, s.count AS samples, s.count = s.zero_count AND s.count > 0 AS is_dead
  FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id JOIN track ON track.id = t.id
  WHERE t.name = :name GROUP BY track.source_id
), found AS (
  SELECT * FROM declared UNION ALL SELECT 0, NULL, NULL, NULL WHERE NOT EXISTS (SELECT 1 FROM declared)
), judged AS MATERIALIZED (
  SELECT declared.id, ts, value, CASE :test WHEN ''positive'' THEN value <= 0 WHEN ''zero'' THEN value != 0
    WHEN ''not negative'' THEN value < 0 WHEN ''alive'' THEN value < 0 ELSE 0 END AS is_bad
  FROM declared CROSS JOIN counter_sample
  WHERE counter_sample.id IN (SELECT own.id FROM counter_sample own WHERE own.track_id = declared.id ORDER BY own.ts, own.id LIMIT 100 OFFSET 10)
), totals AS (
  SELECT id, count(*) AS n, sum(is_bad) AS bad, sum(value = 0) AS zeros, avg(value) AS mean,
    min(ts) AS start, max(ts) AS finish, min(iif(is_bad, ts, NULL)) AS first_bad, max(iif(is_bad, value, NULL)) AS bad_value
  FROM judged GROUP BY id
), verdict AS (
  SELECT *, :test IN (''positive'', ''one'', ''alive'', ''not all zero'') AS must_move FROM found LEFT JOIN totals USING (id)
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
    WHEN tracks > 1 THEN ''Record one GPU at a time.''
    WHEN is_dead THEN ''The driver answers with zeros. Allow counter reads on the device, or update its firmware.''
    WHEN samples < 110 THEN ''Enable this counter, and record for longer: 7 s at a sample every 50 ms is enough.''
    ELSE ''Keep the screen unlocked and the app in front, drawing all the time, and record again.''
  END AS advice
FROM finding WHERE problem IS NOT NULL ORDER BY rule_severity, id"""
message = "{name} {problem}{expected}."
remedy = "{advice}"
', 1798699436640);
INSERT INTO public.pack_version VALUES ('49ce79afc38d10cd921984e0', 1, 'Android GPU Inspector''s device validation for any other GPU: one live counter is enough.', 'name = "agi-generic"
description = "Android GPU Inspector''s device validation for any other GPU: one live counter is enough."
applies = """
SELECT count(*) FROM driver_counter WHERE samples > 0
GROUP BY source_id HAVING count(*) > 0 AND sum(name IN (''GPU utilization'', ''GPU Clock Speed'')) = 0
  AND sum(name IN (''Clocks / Second'', ''GPU % Utilization'')) < 2"""

[[view]]
name = "driver_counter"
sql = """
SELECT t.id, t.name, source_id, s.count AS samples, s.count > s.zero_count AS has_moved
FROM gpu_counter_track t JOIN counter_summary s ON s.track_id = t.id JOIN track ON track.id = t.id
WHERE t.origin = ''gpu-driver''"""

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
FROM driver_counter own
GROUP BY source_id HAVING NOT EXISTS (
  SELECT 1 FROM driver_counter c WHERE c.source_id = own.source_id AND c.samples >= 110 AND c.has_moved AND EXISTS (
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
', 1798699436651);
INSERT INTO public.pack_version VALUES ('d9741bb8efb874f2fc8b9507', 1, 'Whether ROCTx ranges were recorded as ranges, with their labels.', 'name = "roctx"
description = "Whether ROCTx ranges were recorded as ranges, with their labels."
applies = """
SELECT 1 FROM slice JOIN track ON track.id = track_id JOIN source ON source.id = source_id
WHERE kind = ''marker'' AND format NOT IN (''chrome-json'', ''xplane'')"""

# rocprofiler-systems stores a mark as a short region with a `message`. Other writers give it no length.
[[view]]
name = "marker_range"
sql = """
SELECT id, track_id, name, dur, self_dur FROM slice
WHERE kind = ''marker'' AND (dur > 0 OR (dur = 0 AND category = ''rocm_marker_api'' AND EXISTS (SELECT 1 FROM source WHERE format = ''rocpd'')))
  AND name NOT IN (''roctxMarkA'', ''roctxGetThreadId'') AND name NOT GLOB ''roctxName*'' AND name NOT GLOB ''roctxProfiler*''
  AND coalesce(extract_arg(arg_set_id, ''message''), extract_arg(arg_set_id, ''debug.message'')) IS NULL"""

[[view]]
name = "source_with_sound_range"
sql = """
SELECT id FROM source WHERE EXISTS (
  SELECT 1 FROM track CROSS JOIN marker_range ON track_id = track.id WHERE source_id = source.id AND (dur > 20000 OR self_dur < dur))"""

# Shortness alone proves nothing: most sound markers of some programs last under 3 µs.
[[rule]]
id = "ranges-have-length"
description = "Ranges span the work that they were put around."
needs = "SELECT 1 FROM marker_range"
absent_message = "The capture has no ROCTx range."
violations = """
SELECT id AS slice_id, name, dur FROM marker_range
WHERE track_id IN (SELECT track_id FROM slice_summary JOIN track ON track.id = track_id
  WHERE kind = ''api'' AND source_id NOT IN source_with_sound_range)"""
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
when = "SELECT 1 FROM marker_range WHERE track_id IN (SELECT id FROM track WHERE source_id NOT IN source_with_sound_range)"
message = "ROCTx ranges were recorded as instants: each starts at its Pop, so its true start is lost."
remedy = """rocprofiler-systems wrote its database this way until early 2026. Update it, use its Perfetto output, which \
is right, or record with `rocprofv3 --marker-trace`."""
', 1798699436667);
INSERT INTO public.pack_version VALUES ('9c2105fb643723554bb3ca4e', 1, 'Whether the GPU''s load, temperature, power and memory were sampled, and are plausible.', 'name = "amd-smi"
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
  (SELECT count(*) FROM counter_sample c WHERE c.track_id = r.track_id AND c.value NOT BETWEEN low AND high) AS failing,
  iif(min_value IN (65535, 4294967295), ''warning'', NULL) AS rule_severity,
  iif(min_value IN (65535, 4294967295), '' throughout, which means that the device has no such sensor'', '''') AS meaning
FROM reading r WHERE metric = :metric AND (min_value < low OR max_value > high)"""
message = "{name} of GPU {gpu_id} reads {value}{meaning}; expected {low} to {high_value}. Out of range: {failing:#sample}."
remedy = "Disregard this counter. Compare it with `amd-smi metric`, and update ROCm if the two differ."
', 1798699436683);
INSERT INTO public.pack_version VALUES ('e7514b0448193860633c64e7', 1, 'Whether counters per draw or dispatch are alive, in range and consistent.', 'name = "gpa"
description = "Whether counters per draw or dispatch are alive, in range and consistent."
applies = """
SELECT 1 FROM source WHERE format = ''counter-csv'' OR format NOT IN (''clintercept'', ''ncu-csv'')
  AND id IN (SELECT source_id FROM measurement_summary JOIN track ON track.id = track_id)"""

# Each file is judged by itself, so that a sound one cannot hide another''s fault.
[[view]]
name = "file"
sql = """
SELECT id AS source_id, coalesce(pass_of, id) AS run_id, first_sample, last_sample, iif(count(*) OVER () > 1, '' in '' || path, '''') AS in_file,
  id NOT IN (SELECT source_id FROM import_issue WHERE code = ''unknown_table'') AS is_known
FROM source WHERE first_sample IS NOT NULL"""

# `stem` is a counter''s name without the ending that says that its instances were added up.
[[view]]
name = "file_column"
sql = """
SELECT *, replace(replace(counter, ''_sum'', ''''), ''.sum'', '''') AS stem FROM (
  SELECT file.*, track_id, counter, count, zero_count, max_value FROM file CROSS JOIN measurement_summary
  WHERE in_file = ''''
  UNION ALL
  SELECT file.*, track_id, counter, count(value), sum(value = 0), max(value)
  FROM file CROSS JOIN measurement ON sample BETWEEN first_sample AND last_sample
  WHERE in_file != '''' GROUP BY source_id, track_id)"""

[[view]]
name = "file_counter"
sql = "SELECT * FROM file_column WHERE count > 0"

# The counters that any work moves.
[[view]]
name = "vital_stem"
sql = """
VALUES (''GPUTime''), (''GPU Duration''), (''gpu__time_duration''), (''GPUBusy''), (''GPUBusyCycles''), (''Wavefronts''),
  (''GRBM_COUNT''), (''GRBM_GUI_ACTIVE''), (''SQ_WAVES''), (''SQ_WAVE_CYCLES''), (''SQ_BUSY_CYCLES''), (''sm__cycles_elapsed''),
  (''gpc__cycles_elapsed.max'')"""

[[view]]
name = "scaled_counter"
sql = """
SELECT *,
  CASE WHEN unit IN (''s'', ''second'') THEN 1e9 WHEN unit IN (''ms'', ''msecond'') THEN 1e6
    WHEN unit IN (''µs'', ''us'', ''usecond'') THEN 1e3 WHEN unit IN (''ns'', ''nsecond'') THEN 1 END AS ns_per_unit,
  CASE WHEN unit IN (''bytes'', ''byte'') THEN 1 WHEN unit IN (''KB'', ''Kbyte'') THEN 1e3 WHEN unit = ''Mbyte'' THEN 1e6
    WHEN unit = ''Gbyte'' THEN 1e9 WHEN counter IN (''FETCH_SIZE'', ''WRITE_SIZE'') THEN 1e3 END AS bytes_per_unit
FROM measurement_summary WHERE count > 0"""

# The time that a whole draw or dispatch took.
[[view]]
name = "duration_counter"
sql = """
SELECT * FROM scaled_counter
WHERE counter IN (''GPUTime'', ''GPU Duration'', ''Time'', ''Duration'', ''gpu__time_duration.sum'') AND ns_per_unit IS NOT NULL"""

[[view]]
name = "traffic_counter"
sql = """
SELECT * FROM scaled_counter WHERE bytes_per_unit IS NOT NULL AND (counter GLOB ''dram__bytes*.sum''
  OR counter IN (''FetchSize'', ''WriteSize'', ''FETCH_SIZE'', ''WRITE_SIZE'', ''LocalVidMemBytes'', ''PcieBytes''))"""

[[view]]
name = "cycle_counter"
sql = """
SELECT *, iif(is_clock, 200, 1e6) AS most_per_ns FROM (
  SELECT *, counter IN (''GRBM_COUNT'', ''GRBM_GUI_ACTIVE'', ''GPUBusyCycles'') OR counter GLOB ''*__cycles_*.avg''
    OR counter GLOB ''*__cycles_*.max'' AS is_clock
  FROM measurement_summary WHERE count > 0)
WHERE is_clock OR counter LIKE ''%cycles%'' AND counter NOT LIKE ''%per_second%'' AND description IS NOT NULL
  OR counter GLOB ''SQ_*CYCLES*'' OR counter GLOB ''GRBM_*'' OR counter GLOB ''*__cycles_*.sum''"""

# The clock in GHz that a sample''s cycles and time imply.
[[view]]
name = "implied_clock"
sql = """
SELECT source_id, time.sample, time.track_id, cycles.value / (
    time.value * CASE time.unit WHEN ''s'' THEN 1e9 WHEN ''ms'' THEN 1e6 WHEN ''µs'' THEN 1e3 ELSE 1 END
    * coalesce((SELECT value FROM measurement WHERE counter = ''GPUBusy'' AND sample = time.sample), 100) / 100
  ) AS ghz
FROM file CROSS JOIN measurement cycles ON cycles.sample BETWEEN first_sample AND last_sample
CROSS JOIN measurement time ON time.counter = ''GPUTime'' AND time.sample = cycles.sample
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

# A ratio of two zeros is rightly empty, and so is a counter that a GPU lacks.
[[rule]]
id = "counters-have-values"
stops_comparison = "on-error"
description = "The counters hold numbers."
needs = "SELECT 1 FROM file_column"
absent_message = "The capture has no counters per draw or dispatch."
violations = """
SELECT track_id, counter, in_file, iif(has_any_value, ''warning'', ''error'') AS rule_severity FROM (
  SELECT *, max(count > 0) OVER (PARTITION BY source_id) AS has_any_value FROM file_column)
WHERE count = 0 AND (NOT has_any_value OR stem IN vital_stem) ORDER BY rule_severity"""
message = "{counter} has no value in any sample{in_file}: each is empty or NaN."
remedy = """The profiler could not read the counter. Check that no other profiler was attached, that it may use the \
GPU''s counters, and that this GPU has the counter. Then collect again."""

[[rule]]
id = "counters-alive"
stops_comparison = "on-error"
description = "The counters that any work must move are other than 0."
needs = "SELECT 1 FROM measurement_summary WHERE count > 0"
absent_message = "The capture has no counter values per draw or dispatch."
violations = """
SELECT track_id, counter, count, in_file FROM (
  SELECT *, max(zero_count < count) OVER (PARTITION BY run_id) AS is_any_alive FROM file_counter)
WHERE zero_count = count AND (NOT is_any_alive OR stem IN vital_stem)"""
message = "{counter} is 0 throughout its {count:#sample}{in_file}; expected above 0."
remedy = """RDNA3 and RDNA4 count only in a stable power state. Run `sudo amd-smi set --gpu N --perf-level STABLE_STD`, or as root write \
`profile_standard` to /sys/class/drm/cardN/device/power_dpm_force_performance_level, for the right card. That slows the \
GPU for everyone, so set `auto` again afterwards. On other GPUs, or if that does not help, update the driver and the profiler."""

[[rule]]
id = "every-dispatch-has-waves"
description = "Every dispatch ran at least one wave."
needs = "SELECT 1 FROM measurement_summary WHERE counter IN (''SQ_WAVES'', ''SQ_WAVES_sum'', ''Wavefronts'') AND count > 0"
absent_message = "Waves were not counted."
violations = """
SELECT c.track_id, c.counter, m.sample, m.slice_id
FROM file_counter c CROSS JOIN measurement m ON m.track_id = c.track_id AND m.sample BETWEEN first_sample AND last_sample
WHERE c.stem IN (''SQ_WAVES'', ''Wavefronts'') AND c.zero_count BETWEEN 1 AND c.count - 1 AND m.value = 0"""
message = "{counter} is 0 in {sample_title}, and a dispatch has at least one wave."
remedy = """The profiler reads only some of the GPU''s shader engines, so the other counts are too low as well. Update the \
driver and the profiler, and collect in a stable power state."""

# Traffic can pass a cache by, as that of a clear does, so this is not certain.
[[rule]]
id = "caches-counted"
description = "Each cache has hits or misses when the memory behind it is busy."
severity = "warning"
needs = "SELECT 1 FROM measurement_summary WHERE counter GLOB ''*CacheHitCount'' OR counter GLOB ''*_HIT'' OR counter GLOB ''*_HIT_sum''"
absent_message = "No cache''s hits were counted."
violations = """
WITH c AS MATERIALIZED (SELECT * FROM file_counter WHERE counter NOT GLOB ''*]'')
SELECT hit.track_id, hit.counter AS hits, miss.counter AS misses, min(busy.counter) AS witness, hit.in_file
FROM c hit
JOIN c miss ON miss.source_id = hit.source_id AND miss.counter = replace(replace(hit.counter, ''HitCount'', ''MissCount''), ''_HIT'', ''_MISS'')
JOIN c busy ON busy.source_id = hit.source_id AND busy.max_value > 0 AND CASE
  WHEN hit.stem GLOB ''*L[01]CacheHitCount'' THEN busy.stem GLOB substr(hit.stem, 1, length(hit.stem) - 15) || ''L2Cache*Count''
  ELSE busy.stem IN (''FetchSize'', ''FETCH_SIZE'', ''SQ_WAVES'', ''Wavefronts'') END
WHERE (hit.stem GLOB ''*L[012]CacheHitCount'' OR hit.stem IN (''TCC_HIT'', ''GL2C_HIT''))
  AND hit.zero_count = hit.count AND miss.zero_count = miss.count
GROUP BY hit.source_id, hit.track_id"""
message = "{hits} and {misses} are both 0 throughout{in_file}, although {witness} shows that there was work."
remedy = "The driver does not count this cache on this GPU. Disregard its counters, or update the driver and the profiler."

[[rule]]
id = "values-possible"
stops_comparison = "on-error"
description = "No time is negative or longer than a day, and no counter has wrapped below 0."
needs = "SELECT 1 FROM measurement_summary WHERE count > 0"
absent_message = "The capture has no counter values per draw or dispatch."
violations = """
WITH bounded AS MATERIALIZED (
  SELECT track_id, min_value, max_value, 0 AS low, 864e11 / ns_per_unit AS high, ''which no draw or dispatch can take'' AS problem
  FROM duration_counter
  UNION ALL
  SELECT track_id, min_value, max_value, iif(description IS NULL OR unit IS ''%'', min_value, 0), 1.8e19, ''so it has wrapped below 0''
  FROM measurement_summary WHERE count > 0 AND track_id NOT IN (SELECT track_id FROM duration_counter))
SELECT m.track_id, m.counter, m.value, m.unit, m.sample, problem
FROM bounded b CROSS JOIN file CROSS JOIN measurement m ON m.track_id = b.track_id AND m.sample BETWEEN first_sample AND last_sample
WHERE (min_value < low OR max_value > high) AND is_known AND m.value NOT BETWEEN low AND high"""
message = "{counter} is {value} in {sample_title}, {problem}."
remedy = """The reading at its end was below that at its start, and the difference spoils every total and mean. \
Collect again. If it comes back, update the driver and the profiler."""

# No GPU''s memory comes near 50 TB/s, which is 50,000 bytes in a nanosecond. Times under 1 µs are too coarse to judge by.
[[rule]]
id = "bandwidth-possible"
stops_comparison = "on-error"
description = "The bytes moved and the time taken give a bandwidth that memory can have."
needs = "SELECT 1 FROM traffic_counter WHERE EXISTS (SELECT 1 FROM duration_counter) OR EXISTS (SELECT 1 FROM slice)"
absent_message = "No sample has both a time and its bytes of device memory."
violations = """
WITH duration AS MATERIALIZED (SELECT track_id, ns_per_unit FROM duration_counter)
SELECT *, round(bytes / time_ns / 1000) AS terabytes FROM (
  SELECT m.track_id, m.counter, m.sample, m.value * bytes_per_unit AS bytes, coalesce(
    (SELECT max(t.value * ns_per_unit) FROM duration CROSS JOIN measurement t ON t.track_id = duration.track_id AND t.sample = m.sample),
    (SELECT dur FROM slice WHERE id = m.slice_id)) AS time_ns
  FROM traffic_counter c CROSS JOIN measurement m ON m.track_id = c.track_id
  WHERE c.max_value * bytes_per_unit > 5e7 AND m.value * bytes_per_unit > 5e7)
WHERE time_ns > 0 AND bytes / time_ns > 50000"""
message = "{counter} is {bytes:bytes} in {sample_title}, which took {time_ns}. That is {terabytes} TB/s, and no GPU''s memory reaches 50."
remedy = """The counter or the time is in the wrong unit, or has wrapped. Bytes that a tool takes for kilobytes \
show as 1,000 times too much. Update the tool."""

# The MI300''s last cache is 3.2 times as fast as its memory, and counts as memory.
[[rule]]
id = "peaks-possible"
severity = "warning"
description = "No dispatch is far beyond what its GPU can do."
needs = "SELECT 1 FROM kernel_summary WHERE coalesce(compute_percent, memory_percent) IS NOT NULL"
absent_message = "This needs dispatches with their times, their FLOPs or bytes, and a known GPU."
violations = """
SELECT sample, slice_id, iif(memory_percent > 400, ''memory'', ''compute'') AS side,
  CAST(round(iif(memory_percent > 400, memory_percent, compute_percent)) AS INT) AS percent
FROM roofline WHERE (memory_percent > 400 OR compute_percent > 200) AND dur >= 10000"""
message = "{sample_title} comes to {percent}% of its GPU''s {side} peak, so its counters or its time are wrong."
remedy = "Check that the device list is of the GPU that ran, and that all passes are of one input. Then collect again."

# A GPU''s clock is summed over its dies, and other cycles over its waves. Counting starts before a dispatch and stops
# after it, and its time may be another pass''s. So the bounds are wide, and the time is taken 1 ms longer.
[[rule]]
id = "cycles-possible"
stops_comparison = "on-error"
description = "The cycles counted fit into the time taken."
needs = "SELECT 1 FROM cycle_counter WHERE EXISTS (SELECT 1 FROM duration_counter) OR EXISTS (SELECT 1 FROM slice)"
absent_message = "No sample has both a time and a count of cycles."
violations = """
WITH duration AS MATERIALIZED (SELECT track_id, ns_per_unit FROM duration_counter)
SELECT * FROM (
  SELECT m.track_id, m.counter, m.sample, m.value, most_per_ns, coalesce(
    (SELECT max(t.value * ns_per_unit) FROM duration CROSS JOIN measurement t ON t.track_id = duration.track_id AND t.sample = m.sample),
    (SELECT dur FROM slice WHERE id = m.slice_id)) AS time_ns
  FROM cycle_counter c CROSS JOIN measurement m ON m.track_id = c.track_id
  WHERE c.max_value > most_per_ns * 1e6 AND m.value > most_per_ns * 1e6)
WHERE time_ns > 0 AND value > most_per_ns * (time_ns + 1e6)"""
message = "{counter} is {value} in {sample_title}, which took {time_ns}. No GPU counts so many cycles in that time."
remedy = """The counter was not reset, or has wrapped, or the time is in the wrong unit. Collect again. If it comes \
back, update the driver and the profiler."""

[[rule]]
id = "vertex-shader-counted"
description = "The vertex shader''s instructions are counted."
needs = "SELECT 1 FROM measurement_summary WHERE counter IN (''VSVALUInstCount'', ''VsGsVALUInstCount'')"
absent_message = "The vertex shader''s instructions were not measured."
violations = """
WITH c AS MATERIALIZED (SELECT * FROM file_counter WHERE counter GLOB ''V[Ss]*'')
SELECT work.track_id, work.counter, input.counter AS input, work.in_file
FROM c work JOIN c input ON input.source_id = work.source_id AND input.counter = replace(work.counter, ''VALUInstCount'', ''VerticesIn'')
WHERE work.counter IN (''VSVALUInstCount'', ''VsGsVALUInstCount'') AND work.zero_count = work.count AND input.max_value > 0"""
message = "{counter} is 0 throughout{in_file}, although {input} shows that vertices were shaded."
remedy = """On Navi the vertex shader''s ALU counters read 0, through a fault below GPA. Disregard them, or update to GPA \
3.10 or later, which has VsGs counters in their place."""

# Most formulas are not clamped, and their inputs come from different passes. A vector ALU that issues two
# instructions at once is up to 200% busy, and a column of an unknown table may be any percentage.
[[rule]]
id = "percentages-in-range"
description = "Percentages lie between 0 and 100."
needs = "SELECT 1 FROM measurement_summary WHERE unit = ''%'' OR counter GLOB ''*.pct''"
absent_message = "No counter is a percentage."
violations = """
SELECT m.track_id, m.counter, m.value, m.sample, iif(m.value BETWEEN 0 AND 110, ''warning'', ''error'') AS rule_severity
FROM measurement_summary s CROSS JOIN measurement m ON m.track_id = s.track_id
WHERE (s.unit = ''%'' OR s.counter GLOB ''*.pct'') AND (s.min_value < 0 OR s.max_value > 100) AND m.value NOT BETWEEN 0 AND 100
  AND NOT (s.counter = ''VALUBusy'' AND m.value BETWEEN 0 AND 200)
  AND NOT (s.counter GLOB ''*pct_of_peak_sustained*'' AND m.value > 0)
  -- Nsight Compute combines several replays, and does not clamp the result.
  AND NOT EXISTS (SELECT 1 FROM source WHERE format = ''ncu-csv'' AND m.sample BETWEEN first_sample AND last_sample)
  AND (s.counter GLOB ''*.pct'' OR NOT EXISTS (
    SELECT 1 FROM import_issue JOIN track USING (source_id) WHERE code = ''unknown_table'' AND track.id = s.track_id))
-- The worst sample of each counter comes first, so that one counter cannot fill the evidence.
ORDER BY row_number() OVER (PARTITION BY m.track_id ORDER BY m.value >= 0, abs(m.value) DESC, m.sample),
  rule_severity, m.value DESC"""
message = "{counter} is {value:%} in {sample_title}; expected 0% to 100%."
remedy = "Make the work repeat exactly in each pass, collect fewer counters in one run, fix the clocks, or update the tool."

[[rule]]
id = "gpu-time-plausible"
stops_comparison = "on-error"
description = "GPUTime agrees with the cycles counted: they imply a clock of {value}."
needs = "SELECT 1 FROM implied_clock"
absent_message = "No sample has both GPUTime and at least 100,000 GPUBusyCycles."
value = """
SELECT ghz AS value, track_id, sample FROM (
  SELECT *, row_number() OVER (PARTITION BY source_id ORDER BY ghz) AS place, count(*) OVER (PARTITION BY source_id) AS samples
  FROM implied_clock)
WHERE place = samples / 2 + 1 ORDER BY ghz BETWEEN 0.02 AND 20, source_id LIMIT 1"""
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
needs = "SELECT count(*) FROM implied_clock GROUP BY source_id HAVING count(*) >= 3"
absent_message = "Fewer than three samples imply a clock."
value = """
SELECT highest / ghz AS value, highest, ghz AS lowest, track_id, sample
FROM (SELECT *, max(ghz) OVER own AS highest, count(*) OVER own AS samples FROM implied_clock WINDOW own AS (PARTITION BY source_id))
WHERE samples >= 3 ORDER BY value DESC, sample LIMIT 1"""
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
message = "In {sample_title}, {left_side} is {parts} and {whole} is {total}; expected {expectation} within 5%."
remedy = "The passes saw different work, or the columns are shifted. Replay identical commands in each pass."
', 1798699436703);
INSERT INTO public.pack_version VALUES ('68a85f17fca5756c5f879791', 1, 'Whether a Radeon GPU Profiler file is whole, and what the Radeon Developer Panel''s log says of a missing one.', 'name = "rgp"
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
(2) On Linux, Mesa''s RADV driver does not talk to the panel: set `MESA_VK_TRACE=rgp` and \
`MESA_VK_TRACE_TRIGGER=/tmp/trigger` instead, and create that file to capture. \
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
the capture is taken. Mesa''s RADV driver never connects: set `MESA_VK_TRACE=rgp` and \
`MESA_VK_TRACE_TRIGGER=/tmp/trigger` instead, and create that file to capture."""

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
', 1798699436713);
INSERT INTO public.pack_version VALUES ('cd97d71c365d891626641b94', 1, 'Whether a run under the OpenCL Intercept Layer did its work, ended cleanly, and left the files that it promised.', 'name = "clintercept"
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
', 1798699436720);
INSERT INTO public.pack_version VALUES ('8b41b6b335041462d7d0b6dd', 1, 'Where a GPU program loses time, and what a repair would gain. It never fails a build.', 'name = "advice"
description = "Where a GPU program loses time, and what a repair would gain. It never fails a build."
applies = """
SELECT 1 FROM slice_summary WHERE kind = ''kernel'' UNION ALL SELECT 1 FROM kernel_summary UNION ALL SELECT 1 FROM draw WHERE dur > 0
UNION ALL SELECT 1 FROM frame UNION ALL SELECT 1 FROM adreno_limit UNION ALL SELECT 1 FROM mali WHERE fragment IS NOT NULL"""

# Under counters, kernels run one at a time, and the time between them is the profiler''s. An app that only draws waits for the
# display. Neither has a run to advise on.
[[view]]
name = "traced_kernels"
sql = """
SELECT 1 FROM slice_summary WHERE kind = ''kernel'' AND NOT EXISTS (SELECT 1 FROM kernel_summary WHERE slice_id IS NOT NULL) LIMIT 1"""

# From the first step''s start to the last one''s end. A gain is told for a step where the steps make up the run.
# Where the work of several ranks is mixed on one GPU, there is no run to advise on.
[[view]]
name = "run"
sql = """
WITH path AS (SELECT sum(dur) AS run_dur FROM critical_path_summary),
  slowest AS (SELECT count(*) AS steps, sum(wall_dur) AS steps_dur FROM step GROUP BY track_id ORDER BY 2 DESC LIMIT 1)
SELECT run_dur, coalesce(steps, 0) AS steps, iif(steps > 1 AND steps_dur >= 0.9 * run_dur, ''a step'', ''the run'') AS whole,
  iif(steps > 1 AND steps_dur >= 0.9 * run_dur, steps_dur / steps, run_dur) AS before_dur
FROM path LEFT JOIN slowest WHERE run_dur >= 1000000 AND NOT EXISTS (SELECT 1 FROM import_issue WHERE code = ''mixed_ranks'')
  AND EXISTS (SELECT 1 FROM traced_kernels)"""

# The repairs that would gain enough to be worth reporting. Every program has some launch overhead and some unfused work,
# so those need more. What makes a rank a straggler is reported as that.
[[view]]
name = "worthwhile"
sql = """
WITH large AS MATERIALIZED (
  SELECT name, gain_dur, rank, count, dur, slice_id FROM repair
  WHERE gain_dur >= 1000000 AND gain_dur >= (SELECT sum(dur) FROM critical_path_summary) *
    CASE WHEN name = ''fusion'' THEN 0.25 WHEN name = ''launching'' THEN 0.15 WHEN name = ''synchronisation'' AND count >= 10 THEN 0.03 ELSE 0.05 END
)
SELECT name AS repair, gain_dur, rank, count, dur AS changed_dur, slice_id, run.*,
  CAST(before_dur * max(1.0 - 1.0 * gain_dur / run_dur, 0) AS INT) AS after_dur
FROM large CROSS JOIN run
WHERE NOT EXISTS (
  SELECT 1 FROM large straggler WHERE straggler.name = ''straggler'' AND large.name != ''straggler''
    AND straggler.rank = large.rank AND large.gain_dur BETWEEN 0.5 * straggler.gain_dur AND 1.25 * straggler.gain_dur
    AND large.name IN (''data_loading'', ''compiling'', ''host_code'', ''launching'', ''blocking_copy'')
)"""

[[view]]
name = "linked"
sql = "SELECT 1 FROM critical_path_summary WHERE EXISTS (SELECT 1 FROM flow) AND EXISTS (SELECT 1 FROM run)"

[[view]]
name = "shaped"
sql = """
SELECT *, name || '' '' || replace(shapes, '', []'', '''') AS operator_name,
  round(flops / gpu_dur / 1000, iif(flops / gpu_dur < 10000, 1, 0)) AS tflops
FROM operator_summary WHERE shapes IS NOT NULL"""

# The host''s long pauses on the critical path, each with the range or else the slice that it is counted for.
[[view]]
name = "pause"
sql = """
SELECT rank, ts, dur, slice_id, coalesce(range_name, inner_name, ''code outside any range'') AS place_name,
  iif(range_name != inner_name, '' (in '' || inner_name || '')'', '''') AS detail_name
FROM (
  SELECT rank, ts, dur, slice_id, (SELECT name FROM slice WHERE id = range_id) AS range_name,
    (SELECT name FROM slice WHERE id = slice_id AND id NOT IN (SELECT slice_id FROM step)) AS inner_name
  FROM critical_path WHERE cause = ''host'' AND activity IN (''other'', ''data_loading'', ''compiling'')
    AND (activity = ''other'' OR rank IN (SELECT rank FROM repair WHERE name = ''straggler''))
)"""

# Where the GPUs hardly rest, a wait with no known cause was for their work, and the path has lost it.
[[rule]]
id = "what-bounds-the-run"
description = "The run is bound by {bound}, which is {value} of its critical path.{rest}"
severity = "advice"
needs = """
SELECT 1 FROM run WHERE 2 * (SELECT total(dur) FROM critical_path_summary WHERE activity = ''queued'') < run_dur
  OR (SELECT total(busy_dur) < 0.9 * total(end_ts - start_ts) FROM gpu_summary)"""
absent_message = """The capture has less than a millisecond of GPU work, mixes that of several ranks, ran its kernels one at a time under \
counters, or does not tell which work its host waited for."""
unit = "%"
value = """
WITH share AS MATERIALIZED (
  SELECT CASE WHEN activity = ''queued'' THEN ''waits for something that the capture lacks'' WHEN cause = ''compute'' THEN ''the GPU''''s kernels''
      WHEN cause = ''copy'' THEN ''copies''
      WHEN cause = ''host'' AND NOT EXISTS (SELECT 1 FROM critical_path_summary WHERE cause = ''host'' AND activity IS NOT NULL) THEN ''time in which the GPU is idle''
      WHEN cause = ''host'' THEN ''the host'' ELSE cause END AS bound,
    round(100.0 * sum(dur) / (SELECT sum(dur) FROM critical_path_summary)) AS value
  FROM critical_path_summary GROUP BY 1 ORDER BY 2 DESC LIMIT 1
), kernels AS (
  SELECT CASE category WHEN ''matrix_product'' THEN ''Matrix products take'' WHEN ''attention'' THEN ''Attention takes''
      WHEN ''convolution'' THEN ''Convolutions take'' WHEN ''elementwise'' THEN ''Elementwise kernels take''
      WHEN ''reduction'' THEN ''Reductions take'' WHEN ''communication'' THEN ''Collectives take'' WHEN ''copy'' THEN ''Copies and transposes take''
    END || printf('' %.0f%% of the GPU''''s time.'', 100.0 * sum(gpu_dur) / (SELECT sum(gpu_dur) FROM category_summary)) AS rest
  FROM category_summary GROUP BY category ORDER BY sum(gpu_dur) DESC LIMIT 1
)
SELECT value, bound, coalesce((SELECT '' '' || rest FROM kernels), '''') AS rest FROM share"""

[[rule]]
id = "no-straggler"
description = "No rank keeps the others waiting."
severity = "advice"
needs = "SELECT count(*) FROM rank_summary HAVING count(*) >= 2 AND EXISTS (SELECT 1 FROM traced_kernels)"
absent_message = "The capture has fewer than two ranks with traced kernels."
violations = """
WITH late AS MATERIALIZED (
  SELECT worthwhile.*, track_id, delay_dur, path, (gpu_dur - coalesce(comm_dur, 0)) - (
      SELECT avg(gpu_dur - coalesce(comm_dur, 0)) FROM rank_summary WHERE delay_dur IS NULL
    ) AS more_work
  FROM worthwhile CROSS JOIN rank_summary USING (rank) JOIN source ON source.id = source_id WHERE repair = ''straggler''
  ORDER BY delay_dur DESC LIMIT 1
), culprit AS MATERIALIZED (
  SELECT place_name, pause.slice_id, max(dur) FROM late CROSS JOIN pause USING (rank)
  GROUP BY place_name HAVING sum(dur) >= 0.5 * changed_dur ORDER BY sum(dur) DESC LIMIT 1
), others AS (
  SELECT count(*) AS waiting, max(rank) AS last, group_concat(rank, '', '') AS list FROM rank_summary WHERE delay_dur IS NULL
)
SELECT coalesce(culprit.slice_id, late.slice_id) AS slice_id, track_id, rank AS rank_id, path, whole, before_dur, after_dur,
  gain_dur AS at_stake, gain_dur / max(steps, 1) AS wait_dur, iif(steps > 1, ''a step'', ''in all'') AS how_often,
  CASE WHEN waiting = 1 THEN ''Rank '' || last || '' waits''
    WHEN waiting <= 7 THEN ''Ranks '' || substr(list, 1, length(list) - length(last) - 2) || '' and '' || last || '' wait''
    ELSE printf(''%,d ranks wait'', waiting) END AS who,
  CASE WHEN place_name IS NOT NULL THEN '', which is in '' || place_name
    WHEN more_work >= 0.5 * changed_dur THEN '', whose own kernels take longer than theirs'' ELSE '''' END AS why_name,
  iif(count > 1, printf('' It is the slowest of %,d stragglers.'', count), '''') AS more
FROM late CROSS JOIN others LEFT JOIN culprit"""
message = "{who} {wait_dur} {how_often} for rank {rank_id}{why_name}.{more} Without that, {whole} would take about {after_dur}, not {before_dur}."
remedy = """Look at what that rank ({path}) does while the others wait. If its GPU is idle, the cause is on its host, such as \
loading data. If its kernels take longer, check its share of the data, then its GPU''s clocks."""

# Only as much can be hidden as there is other work to hide it behind.
[[rule]]
id = "communication-is-hidden"
description = "Collectives run beside other work."
severity = "advice"
needs = "SELECT 1 FROM collective"
absent_message = "The capture has no collectives."
violations = """
WITH cover AS (SELECT max(compute_dur - (comm_dur - exposed_comm_dur)) AS cover_dur FROM gpu_summary)
SELECT worthwhile.slice_id, collective.name, gain_dur, whole, before_dur, min(gain_dur, cover_dur) AS at_stake,
  CAST(before_dur * (1.0 - 1.0 * min(gain_dur, cover_dur) / run_dur) AS INT) AS after_dur
FROM worthwhile CROSS JOIN collective USING (slice_id) CROSS JOIN cover
WHERE repair = ''communication'' AND at_stake >= 0.05 * run_dur AND wait_dur IS NOT NULL"""
message = """Collectives such as {name} hold the run up for {gain_dur}, apart from any waiting for other ranks. If they ran \
beside the other kernels, {whole} would take about {after_dur}, not {before_dur}."""
remedy = """Start them earlier and wait later: smaller gradient buckets, `async_op=True`, or FSDP''s prefetching. \
Or send less: a 16-bit type, or gradients that are accumulated under `no_sync()`."""

[[rule]]
id = "data-is-ready"
description = "The GPU does not wait for data."
severity = "advice"
needs = "SELECT 1 FROM slice_summary WHERE role = ''data_loading'' AND EXISTS (SELECT 1 FROM linked)"
absent_message = "The capture marks no data loading. PyTorch''s DataLoader does so itself; put other loading in a range named `load_batch`."
violations = """
SELECT slice_id, name, changed_dur / count AS batch_dur, gain_dur AS at_stake, whole, before_dur, after_dur
FROM worthwhile CROSS JOIN slice ON id = slice_id WHERE repair = ''data_loading''"""
message = """The GPU waits for data loading, which takes {batch_dur} a batch in {name}. With each batch ready, {whole} would \
take about {after_dur}, not {before_dur}."""
remedy = "Load ahead in other processes: raise the DataLoader''s `num_workers`, and set `persistent_workers=True`. If the workers cannot keep up, decode and augment less, or do it on the GPU."

[[rule]]
id = "nothing-is-compiled"
description = "No step waits for a compiler."
severity = "advice"
needs = "SELECT 1 FROM linked"
absent_message = "The capture links no launch to a millisecond or more of GPU work."
violations = """
SELECT worthwhile.slice_id, compile.name, changed_dur, gain_dur AS at_stake, run_dur, run_dur - gain_dur AS after_dur,
  coalesce((
    SELECT ''The step '' || iif(marker.kind = ''marker'', marker.name, step.number) FROM step CROSS JOIN slice marker ON marker.id = step.slice_id
    WHERE step.around_ts = compile.ts AND step.rank IS worthwhile.rank
  ), ''The program'') AS who_name
FROM worthwhile CROSS JOIN slice compile ON compile.id = worthwhile.slice_id WHERE repair = ''compiling''"""
message = """{who_name} compiles, in {name}. Compiling takes {changed_dur} in all. Without it, the run would take about \
{after_dur}, not {run_dur}."""
remedy = """Warm up with every shape before the steps that count. `TORCH_LOGS=recompiles` says why `torch.compile` compiles \
again; mark the dimension as dynamic, or pad it to a few sizes."""

# In a launch-bound run, short pauses are more of the same overhead.
[[rule]]
id = "host-keeps-up"
description = "The GPU does not wait for other long pauses of the host."
severity = "advice"
needs = "SELECT 1 FROM linked"
absent_message = "The capture links no launch to a millisecond or more of GPU work."
violations = """
WITH culprit AS MATERIALIZED (
  SELECT worthwhile.*, pause.slice_id AS pause_id, ts, max(dur) AS dur, place_name, detail_name, count(*) AS pauses,
    sum(dur) AS wait_dur, min(gain_dur, sum(dur)) AS at_stake
  FROM worthwhile CROSS JOIN pause WHERE repair = ''host_code'' GROUP BY place_name ORDER BY sum(dur) DESC LIMIT 1
), placed AS MATERIALIZED (
  SELECT *, steps > 1 AND (2 * dur > wait_dur OR (
      SELECT max(ts + dur) - min(ts) FROM pause WHERE place_name = culprit.place_name
    ) <= (SELECT max(wall_dur) FROM step)) AS is_in_one_step
  FROM culprit
)
SELECT iif(pause_id IN (SELECT slice_id FROM step), NULL, pause_id) AS slice_id, ts, dur,
  (SELECT track_id FROM slice WHERE id = pause_id) AS track_id, place_name, detail_name, pauses, wait_dur, at_stake,
  iif(is_in_one_step, coalesce((
    SELECT '', mostly in the step '' || name FROM step CROSS JOIN slice ON slice.id = step.slice_id
    WHERE around_ts = placed.ts + placed.dur / 2 AND slice.kind = ''marker''
  ), ''''), '''') AS when_name,
  iif(2 * pauses >= steps AND NOT is_in_one_step, whole, ''the run'') AS whole, iif(2 * pauses >= steps AND NOT is_in_one_step, before_dur, run_dur) AS before_dur,
  CAST(iif(2 * pauses >= steps AND NOT is_in_one_step, before_dur, run_dur) * (1.0 - 1.0 * at_stake / run_dur) AS INT) AS after_dur
FROM placed WHERE at_stake >= 0.05 * run_dur
  AND (wait_dur >= 2000000 * pauses OR NOT EXISTS (SELECT 1 FROM worthwhile WHERE repair = ''launching'' AND gain_dur > 2 * at_stake))"""
message = """The host holds the GPU up in {place_name}{detail_name}: {pauses:#pause} of {wait_dur} in all{when_name}. \
Without that, {whole} would take about {after_dur}, not {before_dur}."""
remedy = """Move that work to another thread or process, or do it less often. If the code is not named, put ranges around \
the likely parts, or record with `with_stack=True`."""

# One synchronisation in a step is its natural end.
[[rule]]
id = "no-sync-inside-steps"
description = "The host does not stop to wait for the GPU inside its steps."
severity = "advice"
needs = "SELECT 1 FROM step WHERE EXISTS (SELECT 1 FROM linked)"
absent_message = "The capture has no repeated step with linked launches."
violations = """
SELECT slice_id, count, gain_dur AS at_stake, whole, before_dur, after_dur,
  call.name || coalesce('' by '' || (SELECT name FROM slice WHERE id = call.parent_id AND role = ''operator''), '''') AS call_name
FROM worthwhile CROSS JOIN slice call ON call.id = slice_id WHERE repair = ''synchronisation''"""
message = """The host synchronises with the GPU {count:#time} inside its steps, in calls such as {call_name}, so it cannot work \
ahead. Without that, {whole} would take about {after_dur}, not {before_dur}."""
remedy = "Keep results on the GPU until the step ends: avoid `.item()`, `.cpu()`, printing tensors and branching on their values."

[[rule]]
id = "copies-do-not-block"
description = "Pageable and blocking copies cost little time."
severity = "advice"
needs = "SELECT 1 FROM slice_summary WHERE kind = ''copy'' AND EXISTS (SELECT 1 FROM run)"
absent_message = "The capture has no copies beside a millisecond or more of GPU work."
violations = """
SELECT slice_id, name, slice.dur, count, changed_dur, gain_dur AS at_stake, whole, before_dur, after_dur
FROM worthwhile CROSS JOIN slice ON id = slice_id WHERE repair = ''blocking_copy''"""
message = """Pageable or blocking copies make the host wait for the GPU {count:#time}, and take {changed_dur} themselves. The \
longest is {name}, at {dur}. If they ran beside other work, {whole} would take about {after_dur}, not {before_dur}."""
remedy = "Copy from pinned memory (`pin_memory=True`, hipHostMalloc, cudaMallocHost) with the asynchronous calls, on a stream of its own."

# A program with few calls replays graphs already. Synchronising makes launches late, and is then the cause to report.
[[rule]]
id = "no-kernel-storms"
description = "The host launches work as fast as the GPU does it."
severity = "advice"
needs = "SELECT 1 FROM linked"
absent_message = "The capture links no launch to a millisecond or more of GPU work."
violations = """
WITH work AS (SELECT sum(count) AS kernels, sum(gpu_dur) / sum(count) AS kernel_dur FROM category_summary)
SELECT coalesce((
    SELECT slice_id FROM critical_path WHERE activity = ''launching'' AND slice_id IS NOT NULL AND ts >= (
      SELECT ts FROM step WHERE number = steps / 2
    )
  ), slice_id) AS slice_id,
  changed_dur / count AS launch_dur, kernel_dur, count / max(steps, 1) AS launches, iif(steps > 1, ''a step'', ''in all'') AS how_often,
  gain_dur AS at_stake, whole, before_dur, after_dur
FROM worthwhile launching CROSS JOIN work
WHERE repair = ''launching'' AND (steps > 0 AND count >= 20 * steps OR count >= 200 AND 3 * count * (SELECT count(*) FROM rank_summary) >= kernels) AND NOT EXISTS (
  SELECT 1 FROM worthwhile WHERE repair IN (''synchronisation'', ''blocking_copy'') AND gain_dur >= 0.6 * launching.gain_dur
)"""
message = """The run is launch-bound: the host takes {launch_dur} for each of {launches} launches {how_often}, and the GPU only \
{kernel_dur} for each kernel. Replayed as a graph, {whole} would take about {after_dur}, not {before_dur}."""
remedy = """Launch the step as a graph (`torch.cuda.graph`, or `torch.compile` with `mode="reduce-overhead"`), or use larger \
batches. The profiler slows launches down too, so time a run without it first."""

[[rule]]
id = "tensor-cores-are-used"
description = "Little time goes to matrix products, convolutions and attention in 32 bits."
severity = "advice"
needs = """
SELECT 1 FROM operator_summary WHERE flops IS NOT NULL AND half_precision_flops IS NOT NULL
UNION ALL SELECT 1 FROM repair WHERE name = ''precision''"""
absent_message = "This needs operators with their shapes (`record_shapes=True`), on a GPU whose peaks are known (`TRACEDOCK_DEVICES` adds one)."
violations = """
WITH largest AS (
  SELECT slice_id, precision, printf(
    ''The largest, %s, reaches %g TFLOP/s where the GPU peaks at %.0f in 16 bits.'', operator_name, tflops, half_precision_flops / 1e12
  ) AS example
  FROM shaped WHERE half_precision_dur IS NOT NULL ORDER BY gpu_dur - half_precision_dur DESC LIMIT 1
)
SELECT coalesce(largest.slice_id, slice.id) AS slice_id, gain_dur AS at_stake, whole, before_dur, after_dur,
  iif(precision = ''tf32'', ''TF32, which has half the speed of 16 bits'', ''fp32, which leaves the speed of the tensor cores unused'') AS what,
  coalesce(example, ''The longest is '' || iif(length(slice.name) > 100, substr(slice.name, 1, 100) || ''…'', slice.name || ''.'')) AS example
FROM worthwhile CROSS JOIN slice ON slice.id = worthwhile.slice_id LEFT JOIN largest ON slice.kind != ''kernel''
WHERE repair = ''precision''"""
message = "Heavy operators compute in {what}. {example} In mixed precision, {whole} would take about {after_dur}, not {before_dur}."
remedy = """Run the model under `torch.autocast("cuda", dtype=torch.bfloat16)`. If it needs more digits, \
`torch.set_float32_matmul_precision("high")` gains part of this."""

[[rule]]
id = "dimensions-are-aligned"
description = "Matrices have sizes that the fast kernels take."
severity = "advice"
needs = "SELECT 1 FROM operator_summary WHERE category = ''matrix_product'' AND flops IS NOT NULL AND peak_flops IS NOT NULL"
absent_message = "This needs matrix products with their shapes (`record_shapes=True`), on a GPU whose peaks are known (`TRACEDOCK_DEVICES` adds one)."
violations = """
SELECT shaped.slice_id, operator_name, tflops, round(peak_flops / 1e12) AS peak, unaligned_size,
  iif(unaligned_size > 1000, (unaligned_size + 63) / 64 * 64, (unaligned_size + 15) / 16 * 16) AS padded_size,
  gain_dur AS at_stake, whole, before_dur, after_dur
FROM worthwhile CROSS JOIN shaped WHERE repair = ''alignment'' AND aligned_dur IS NOT NULL
ORDER BY gpu_dur - aligned_dur DESC LIMIT 1"""
message = """Rows of {unaligned_size} elements are not a multiple of 16 bytes, which keeps matrix products off the fast kernels. \
{operator_name} reaches {tflops} of {peak} TFLOP/s. With aligned sizes, {whole} would take about {after_dur}, not {before_dur}."""
remedy = "Pad that dimension to {padded_size}, such as a vocabulary with tokens that are never used."

[[rule]]
id = "elementwise-work-is-fused"
description = "Little time goes to chains of elementwise kernels."
severity = "advice"
needs = "SELECT 1 FROM shaped"
absent_message = "This needs operators with their shapes (`record_shapes=True`)."
violations = """
WITH largest AS (
  SELECT name FROM operator_summary WHERE fusable_dur > 0 GROUP BY name ORDER BY sum(fusable_dur) DESC LIMIT 3
)
SELECT slice_id, changed_dur, coalesce((SELECT group_concat(name, '', '') FROM largest), '''') AS which,
  gain_dur AS at_stake, whole, before_dur, after_dur
FROM worthwhile WHERE repair = ''fusion''"""
message = """Chains of elementwise kernels pass the same tensors through memory again and again, which takes {changed_dur}, \
above all in {which}. Fused, {whole} would take about {after_dur}, not {before_dur}."""
remedy = "Compile the model with `torch.compile`, and use fused operators such as `F.rms_norm`, `F.gelu` and an optimizer with `fused=True`."

# The first step warms caches up. A step that only a kernel shows is too much of a guess to be accused.
# Ranks stall together, so what is at stake is counted on one of them.
[[rule]]
id = "steps-are-even"
description = "No step takes twice as long as the others that run the same kernels."
severity = "advice"
needs = "SELECT 1 FROM step WHERE number = 3 AND EXISTS (SELECT 1 FROM traced_kernels)"
absent_message = "The capture has fewer than four steps with traced kernels."
violations = """
WITH sorted AS MATERIALIZED (
  SELECT *, row_number() OVER (PARTITION BY track_id, kind ORDER BY wall_dur) AS position,
    count(*) OVER (PARTITION BY track_id, kind) AS steps
  FROM step
), median AS MATERIALIZED (
  SELECT track_id, kind, wall_dur AS median_dur FROM sorted WHERE steps >= 3 AND position = steps / 2 + 1
), slow AS MATERIALIZED (
  SELECT slice_id, (SELECT name FROM slice WHERE id = slice_id AND slice.kind IN (''marker'', ''other'')) AS name,
    wall_dur, median_dur, sum(wall_dur - median_dur) OVER (PARTITION BY track_id) AS at_stake
  FROM sorted JOIN median USING (track_id, kind)
  WHERE name IS NOT NULL AND number > 0 AND wall_dur > 2 * median_dur AND wall_dur - median_dur >= 1000000
)
SELECT * FROM slow WHERE NOT EXISTS (
  SELECT 1 FROM worthwhile WHERE repair IN (''data_loading'', ''compiling'', ''host_code'', ''straggler'') AND gain_dur >= 0.5 * at_stake
) ORDER BY wall_dur DESC"""
message = "The step {name} took {wall_dur}, where the median is {median_dur}. Slow steps cost {at_stake} in all."
remedy = "Drag over that step and over a usual one, and compare their critical paths."

# A cache that is replaced by a larger one grows too, but it frees its blocks.
[[rule]]
id = "memory-is-steady"
description = "Device memory does not grow from step to step."
severity = "advice"
needs = "SELECT 1 FROM memory_summary WHERE growth_bytes IS NOT NULL AND EXISTS (SELECT 1 FROM allocation)"
absent_message = "This needs four steps with their allocations (`profile_memory=True`)."
violations = """
WITH of_rank AS MATERIALIZED (
  SELECT coalesce(rank, -1) AS rank_key, max(ts) AS last_step_ts, count(*) AS steps FROM step GROUP BY 1
), growing AS MATERIALIZED (
  SELECT ugpu, gpu_id, rank, growth_bytes, steps_left, last_step_ts, steps
  FROM memory_summary CROSS JOIN gpu USING (ugpu) CROSS JOIN of_rank ON rank_key = coalesce(rank, -1) WHERE growth_bytes >= 65536
), kept AS MATERIALIZED (
  SELECT growing.*, min(slice_id) AS slice_id, bytes, count(*) AS blocks, sum(bytes) AS kept_bytes,
    sum(sum(bytes)) OVER (PARTITION BY ugpu) AS all_kept_bytes,
    coalesce((SELECT name FROM slice WHERE id = slice_id), ''code outside any operator'') AS name
  FROM allocation CROSS JOIN growing USING (ugpu) WHERE EXISTS (SELECT 1 FROM growing) AND dur = -1 AND ts < last_step_ts
  GROUP BY ugpu, name, bytes
)
SELECT slice_id, gpu_id, coalesce('' of rank '' || rank, '''') AS whose, growth_bytes, name, bytes, max(kept_bytes),
  iif(steps_left IS NULL, '''', printf('' At that rate the GPU is full in %,d more step%s.'', steps_left, iif(steps_left = 1, '''', ''s''))) AS outlook
FROM kept WHERE all_kept_bytes >= 0.5 * growth_bytes * (steps - 1) AND blocks >= (steps - 1) / 2
GROUP BY ugpu ORDER BY growth_bytes DESC"""
message = """Memory on GPU {gpu_id}{whose} grows by {growth_bytes:bytes} in each step, which may be a leak. The most is in blocks of \
{bytes:bytes} from {name} that are never freed.{outlook}"""
remedy = "Look for a list or a sum that keeps tensors from step to step, and keep `.item()` or `.detach().cpu()` in their place."

[[rule]]
id = "reserved-memory-is-used"
description = "The allocator holds little more memory than the program uses."
severity = "advice"
needs = "SELECT 1 FROM memory_summary WHERE reserved_bytes IS NOT NULL"
absent_message = "This needs the allocator''s totals (`profile_memory=True`)."
violations = """
SELECT track_id, peak_ts AS ts, gpu_id, reserved_bytes, peak_bytes FROM memory_summary JOIN gpu USING (ugpu)
WHERE reserved_bytes >= 2 * peak_bytes AND reserved_bytes - peak_bytes >= coalesce(0.1 * capacity_bytes, 4e9)
ORDER BY reserved_bytes - peak_bytes DESC"""
message = "The allocator has reserved {reserved_bytes:bytes} on GPU {gpu_id}, but at most {peak_bytes:bytes} are in use."
remedy = """If sizes vary from step to step, memory fragments: set `PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True`. If an \
earlier phase needed it, call `torch.cuda.empty_cache()` after that phase."""

# Advice from the counters of dispatches and draws.

[[view]]
name = "far_kernel"
sql = """
SELECT * FROM kernel_summary
WHERE room_dur >= 0.05 * (SELECT sum(dur) FROM kernel_summary) AND (bound = ''latency'' OR symptom IS NOT NULL AND 3 * room_dur >= dur)"""

# The room is an upper limit and no estimate, so it is not given as the time at stake.
[[rule]]
id = "kernels-reach-a-peak"
description = "No kernel that matters is far from both its memory peak and its compute peak."
severity = "advice"
needs = "SELECT 1 FROM kernel_summary WHERE room_dur IS NOT NULL"
absent_message = "This needs dispatches with their times, and with counters that tell their bound."
violations = """
SELECT sample, slice_id, title AS name, reason, coalesce(remedy, ''Open it in the Kernels panel.'') AS advice, dur AS kernel_dur, room_dur
FROM far_kernel ORDER BY room_dur DESC"""
message = "{name} {reason} Tuning could save at most {room_dur} of its {kernel_dur}."
remedy = "{advice}"

[[rule]]
id = "what-bounds-the-kernels"
description = "{name}, which is {value} of the kernels'' time, {reason}"
severity = "advice"
needs = """
SELECT 1 FROM (SELECT * FROM kernel_summary WHERE bound IS NOT NULL AND dur > 0 ORDER BY dur DESC LIMIT 1)
WHERE sample NOT IN (SELECT sample FROM far_kernel) AND coalesce(memory_percent, 0) <= 400 AND coalesce(compute_percent, 0) <= 200"""
absent_message = "This needs dispatches with their times and with sound counters that tell their bound, where no finding tells it already."
unit = "%"
value = """
SELECT round(100.0 * dur / (SELECT sum(dur) FROM kernel_summary)) AS value, title AS name, reason
FROM kernel_summary WHERE bound IS NOT NULL ORDER BY dur DESC LIMIT 1"""

# The longest such kernel is named, with the first thing that it lacks. Only CDNA GPUs from the MI200 on count FLOPs.
[[rule]]
id = "bounds-can-be-told"
description = "The counters can tell what bounds the kernels."
severity = "advice"
needs = "SELECT 1 FROM kernel_summary"
absent_message = "The capture has no counters for its dispatches."
violations = """
WITH all_untold AS MATERIALIZED (SELECT * FROM kernel_summary WHERE bound IS NULL AND room_dur IS NULL
), untold AS MATERIALIZED (
  SELECT * FROM all_untold
  WHERE coalesce((SELECT sum(dur) FROM all_untold) >= 0.5 * (SELECT sum(dur) FROM kernel_summary),
    2 * (SELECT count(*) FROM all_untold) >= (SELECT count(*) FROM kernel_summary))
  ORDER BY dur DESC LIMIT 1
), tool AS MATERIALIZED (
  SELECT EXISTS (SELECT 1 FROM source WHERE format = ''ncu-csv'') OR EXISTS (SELECT 1 FROM measurement_summary WHERE counter GLOB ''*__*'') AS is_nvidia,
    NOT EXISTS (SELECT 1 FROM metadata WHERE name = ''gpu_architecture'')
      OR EXISTS (SELECT 1 FROM metadata WHERE name = ''gpu_architecture'' AND str_value IN (''gfx90a'', ''gfx942'', ''gfx950'')) AS may_count_flops
)
SELECT sample, slice_id, title AS name,
  CASE WHEN dur IS NULL THEN ''it has no usable times''
    WHEN lacks_peaks THEN ''the peaks of the GPU are not known''
    WHEN flops IS NULL AND bytes IS NULL THEN ''neither its FLOPs nor its bytes were counted''
    WHEN flops IS NULL AND compute_percent IS NOT NULL AND bytes IS NOT NULL THEN ''it is near no peak that was measured, and its FLOPs were not counted''
    WHEN flops IS NULL THEN ''its FLOPs were not counted''
    WHEN bytes IS NULL THEN ''its bytes were not counted''
    ELSE ''only some of its FLOPs or bytes were counted'' END AS lack,
  CASE WHEN is_nvidia THEN ''Record with `ncu --set full --csv --page raw --print-units base --log-file run.csv PROGRAM`.''
    WHEN dur IS NULL AND has_both THEN ''Send the file as the profiler wrote it, not as a spreadsheet saved it. rocprof needs `--timestamp on`.''
    WHEN lacks_peaks THEN ''Send the whole folder, with its `agent_info.csv` or `sysinfo.csv`. For a GPU that tracedock does not know, give its peaks in `TRACEDOCK_DEVICES`.''
    WHEN has_both THEN ''On an MI200 or later, record with `rocprof-compute profile --name run --roof-only -- PROGRAM`, and send the folder.''
    WHEN may_count_flops THEN ''On an MI200 or later, record with `rocprof-compute profile --name run --roof-only -- PROGRAM`, and send the folder. On other GPUs, write the lines `pmc: FETCH_SIZE`, `pmc: WRITE_SIZE` and `pmc: VALUBusy` to passes.txt, and run `rocprofv3 -i passes.txt --output-format csv -- PROGRAM`.''
    ELSE ''This GPU counts no FLOPs. Write the lines `pmc: FETCH_SIZE`, `pmc: WRITE_SIZE` and `pmc: VALUBusy` to passes.txt, run `rocprofv3 -i passes.txt --output-format csv -- PROGRAM`, and send the folder of all passes.''
  END AS advice
FROM (SELECT *, has_both AND dur IS NOT NULL AND (memory_percent IS NULL OR compute_percent IS NULL) AS lacks_peaks
  FROM (SELECT *, is_complete OR (bytes IS NOT NULL AND flops IS NULL AND compute_percent IS NOT NULL) AS has_both FROM untold)) CROSS JOIN tool
WHERE may_count_flops OR is_nvidia OR lacks_peaks OR dur IS NULL OR NOT has_both"""
message = "What bounds {name} cannot be told, since {lack}."
remedy = "{advice}"

[[rule]]
id = "what-limits-the-frame"
description = "A frame takes {value} on the GPU.{draws}{stages}"
severity = "advice"
needs = "SELECT 1 FROM draw WHERE dur > 0"
absent_message = "The capture has no draws with their times."
unit = "ns"
value = """
WITH whole AS MATERIALIZED (SELECT total(dur) AS whole_dur, max(frame) + 1 AS frames, max(position) > 0 AS has_several FROM draw),
  costliest AS (SELECT coalesce(name, ''sample '' || min(sample)) AS draw_name, total(dur) AS draw_dur FROM draw GROUP BY position ORDER BY 2 DESC LIMIT 1),
  by_stage AS (SELECT stage, total(dur) AS stage_dur FROM draw WHERE stage IS NOT NULL GROUP BY 1 ORDER BY 2 DESC LIMIT 1)
SELECT whole_dur / frames AS value,
  iif(has_several, printf('' The costliest draw is %.80s, with %.1f%% of that.'', draw_name, 100 * draw_dur / whole_dur), '''') AS draws,
  iif(stage IS NULL OR 4 * stage_dur < whole_dur, '''', printf('' For %.0f%% of the time, the limiting stage is: %s.'', 100 * stage_dur / whole_dur, replace(stage, ''_'', '' ''))) AS stages
FROM whole CROSS JOIN costliest LEFT JOIN by_stage"""

# Advice for Android''s frames, and for Adreno and Mali GPUs by their makers'' thresholds.

[[rule]]
id = "frames-are-on-time"
description = "No app''s frame was late."
severity = "advice"
needs = "SELECT 1 FROM frame"
absent_message = "The capture has no frame timeline. On Android 12 or later, record the data source `android.surfaceflinger.frametimeline`."
violations = """
WITH counts AS MATERIALIZED (
  SELECT upid, count(*) AS frames, sum(is_late) AS late, sum(outcome = ''app'') AS own, sum(outcome = ''system'') AS system,
    sum(outcome = ''queued'') AS queued, sum(outcome = ''dropped'') AS dropped
  FROM frame GROUP BY upid HAVING late > 0
), worst AS MATERIALIZED (
  SELECT upid, app, slice_id, dur, expected_dur, coalesce(jank_type, ''Dropped'') AS cause,
    row_number() OVER (PARTITION BY upid ORDER BY outcome = ''app'' DESC, outcome = ''system'' DESC, outcome = ''dropped'' DESC, dur DESC) AS position
  FROM frame WHERE is_late
)
SELECT slice_id, app AS app_name, late, frames, iif(late = 1, ''was'', ''were'') AS verb, cause,
  substr(iif(own, '', '' || own || '' through the app'', '''') || iif(system, '', '' || system || '' through the compositor or display'', '''')
    || iif(queued, '', '' || queued || '' queued behind earlier frames'', '''') || iif(dropped, '', '' || dropped || '' dropped'', ''''), 3) AS causes,
  CASE WHEN dur < 0 THEN ''never ended'' WHEN expected_dur IS NULL THEN printf(''took %.1f ms'', dur / 1e6)
    WHEN dur <= expected_dur THEN printf(''was ready in %.1f ms, within its time, and still missed the display'', dur / 1e6)
    ELSE printf(''took %.1f ms where %.1f were allowed'', dur / 1e6, expected_dur / 1e6) END AS time,
  CASE WHEN own AND (SELECT total(runnable_dur) > max(total(running_dur), 0.3 * worst.dur) FROM frame_thread WHERE frame_id = worst.slice_id)
      THEN ''Its threads waited for a CPU longer than they ran. Look at what else ran on the CPUs then. The Frames panel leads there.''
    WHEN own THEN ''Open the Frames panel, which shows what the main and render threads ran in each late frame. Move long work off the main thread.''
    WHEN system THEN ''The compositor or the display was late, not the app. Use fewer and simpler layers, and check what else loads the device.''
    ELSE ''The app hands frames over faster than they are shown, often after one late frame. Pace them to the display.'' END AS advice
FROM counts CROSS JOIN worst USING (upid) WHERE position = 1 ORDER BY late DESC"""
message = "{late} of {frames:#frame} of {app_name} {verb} late: {causes}. The worst {time} ({cause})."
remedy = "{advice}"

[[view]]
name = "gpu_counter"
sql = """
SELECT track_id, name, mean_value, max_value FROM gpu_counter_track JOIN counter_summary ON track_id = id
WHERE count >= 10 AND max_value > 0"""

[[view]]
name = "adreno_limit"
sql = """
WITH advised (topic, name, mean_limit, peak_limit, unit) AS (VALUES
  (''stall'', ''% Vertex Fetch Stall'', 5, NULL, ''%''), (''stall'', ''% Texture Fetch Stall'', 5, NULL, ''%''),
  (''stall'', ''% Stalled on System Memory'', 5, NULL, ''%''), (''vertex'', ''Vertex Memory Read (Bytes/Second)'', 0.5e9, 1.5e9, ''B/s''),
  (''texture'', ''Texture Memory Read BW (Bytes/Second)'', 1e9, NULL, ''B/s''), (''texture'', ''% Texture L1 Miss'', 10, NULL, ''%'')
)
SELECT track_id, topic, name, unit, mean_value > mean_limit OR coalesce(max_value > peak_limit, 0) AS is_over,
  iif(mean_value > mean_limit, ''averages'', ''peaks at'') AS verb, iif(mean_value > mean_limit, mean_value, max_value) AS seen_value,
  iif(mean_value > mean_limit, mean_limit, peak_limit) AS limit_value
FROM advised JOIN gpu_counter USING (name)"""

[[rule]]
id = "adreno-does-not-stall"
description = "The Adreno GPU seldom waits for memory."
severity = "advice"
needs = "SELECT 1 FROM adreno_limit WHERE topic = ''stall''"
absent_message = "None of Adreno''s stall counters was sampled."
violations = "SELECT * FROM adreno_limit WHERE topic = ''stall'' AND is_over ORDER BY seen_value DESC"
message = "{name} {verb} {seen_value}. Above about {limit_value}, data is badly laid out or misses the caches."
remedy = "Keep positions in a vertex buffer of their own, order indices for reuse, and use mipmaps and compressed textures."

[[rule]]
id = "adreno-vertex-reads"
description = "The Adreno GPU reads vertices within the advised bandwidth."
severity = "advice"
needs = "SELECT 1 FROM adreno_limit WHERE topic = ''vertex''"
absent_message = "Adreno''s counter of vertex reads was not sampled."
violations = "SELECT * FROM adreno_limit WHERE topic = ''vertex'' AND is_over"
message = "{name} {verb} {seen_value}, where at most {limit_value} is advised."
remedy = "Use smaller vertex formats and levels of detail, and keep positions in a buffer of their own."

[[rule]]
id = "adreno-texture-reads"
description = "The Adreno GPU reads textures within the advised bandwidth, and mostly from its cache."
severity = "advice"
needs = "SELECT 1 FROM adreno_limit WHERE topic = ''texture''"
absent_message = "Adreno''s counters of texture reads were not sampled."
violations = "SELECT * FROM adreno_limit WHERE topic = ''texture'' AND is_over ORDER BY seen_value / limit_value DESC"
message = "{name} {verb} {seen_value}, where at most {limit_value} is advised."
remedy = "Use mipmaps, compressed formats such as ASTC, and less anisotropic filtering."

[[view]]
name = "mali"
sql = """
SELECT max(mean_value) FILTER (WHERE name = ''GPU utilization'') AS whole,
  max(mean_value) FILTER (WHERE name = ''Fragment queue utilization'') AS fragment,
  max(mean_value) FILTER (WHERE name = ''Non-fragment queue utilization'') AS other,
  count(*) FILTER (WHERE name GLOB ''* unit utilization'') AS units
FROM gpu_counter"""

# Starved cores are named only where every unit was sampled.
[[rule]]
id = "mali-has-time-to-spare"
description = "No queue of the Mali GPU is always busy."
severity = "advice"
needs = "SELECT 1 FROM mali WHERE fragment IS NOT NULL OR other IS NOT NULL"
absent_message = "Mali''s queue utilizations were not sampled."
violations = """
WITH queue AS (
  SELECT track_id, name, mean_value FROM gpu_counter WHERE name IN (''Fragment queue utilization'', ''Non-fragment queue utilization'')
  ORDER BY mean_value DESC LIMIT 1
), busiest AS (
  SELECT name AS unit_name, mean_value AS unit_mean FROM gpu_counter
  WHERE name IN (''Arithmetic unit utilization'', ''Load/store unit utilization'', ''Texture unit utilization'', ''Varying unit utilization'')
  ORDER BY mean_value DESC LIMIT 1
)
SELECT track_id,
  CASE WHEN mean_value < 90 THEN printf(''The GPU is busy for %.0f%% of the time, but its queues only for %.0f%% and %.0f%%, so they wait for each other.'', whole, fragment, other)
    ELSE printf(''The GPU is the limit: %s averages %.0f%%.'', name, mean_value) || CASE
      WHEN unit_mean >= 75 THEN printf('' %s averages %.0f%%, so that unit limits the shaders.'', unit_name, unit_mean)
      WHEN units >= 4 THEN printf('' No unit is above %.0f%%, so the cores are starved or stalled.'', unit_mean) ELSE '''' END
  END AS finding,
  CASE WHEN mean_value < 90 THEN ''Relax the barriers between render passes, so that vertex and fragment work overlap.''
    WHEN unit_mean >= 75 AND unit_name GLOB ''Arithmetic*'' THEN ''Shorten the shaders, and use `mediump`.''
    WHEN unit_mean >= 75 AND unit_name GLOB ''Texture*'' THEN ''Sample fewer textures, with cheaper filtering.''
    WHEN unit_mean >= 75 AND unit_name GLOB ''Varying*'' THEN ''Interpolate fewer values, in `mediump`.''
    WHEN unit_mean >= 75 THEN ''Read buffers in vectors and in order, and avoid spilling registers.''
    WHEN name GLOB ''Fragment*'' THEN ''Shade fewer pixels: lower the resolution, and cut overdraw.''
    ELSE ''Draw fewer vertices, or dispatch less compute work.'' END AS advice
FROM queue CROSS JOIN mali LEFT JOIN busiest
WHERE mean_value >= 90 OR whole >= 90 AND fragment IS NOT NULL AND other IS NOT NULL"""
message = "{finding}"
remedy = "{advice}"
', 1798699436743);
INSERT INTO public.pack_version VALUES ('89018b8418a03b13ef6c7127', 1, '', 'name = ''budget''
[[rule]]
id = ''long''
violations = ''SELECT id AS slice_id, name FROM slice ORDER BY dur DESC, ts LIMIT 2''
message = ''{name} is long''', 1798699437030);


--
-- Data for Name: password_attempt; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: pinned_result; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: project; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.project VALUES ('default', 0, NULL, 'default', NULL);
INSERT INTO public.project VALUES ('ea2a500b0684319b375ebd7b', 1798699436905, NULL, 'game', NULL);


--
-- Data for Name: project_group; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: project_pack; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: report; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.report VALUES ('6d79aab403a7d0bf688dfc90', 1, '{"format":"chrome-json","verdict":"fail","results":[{"pack":"budget","rule":"long","severity":"error","status":"fail","message":"ProfilerStep#0 is long (And 1 more like it.)","remedy":null,"evidence":[{"track":"main 1","track_key":"g6vnv0w","ts":"1000000","dur":3990000,"lane":0,"message":"ProfilerStep#0 is long"},{"track":"main 1","track_key":"g6vnv0w","ts":"5000000","dur":3990000,"lane":0,"message":"ProfilerStep#1 is long"}],"violations":2}],"causes":[],"packs":[{"name":"budget","version":1}],"notes":[],"start_ts":"1000000"}', 1798699437450);


--
-- Data for Name: session; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.session VALUES ('caeee7660ef08a2e3d79763034c59256ad9bad21ad6609a01c7b1a26aa93371e', '917527ed8d0afafaa65b497d', 1799909036891);
INSERT INTO public.session VALUES ('f30350a8f83b91a7af9ca6d4082fd25c34b4130964fcc9cd55e2ecb56ad6521c', 'e204093eecd758c5e09c8f17', 1799909037147);


--
-- Data for Name: share; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.share VALUES ('97dc0fd3844b999a5efba6dd', '6abd6eefc7b742a494a3df10463da13fbdd1531c46393fc20219af83c809a31a', '6d79aab403a7d0bf688dfc90', 'e204093eecd758c5e09c8f17', 1, 1798699437590, 9000000000000, NULL);


--
-- Data for Name: short_link; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.short_link VALUES ('6d79aab403a7d0bf688dfc90', '2735113df706b2a8', 'v=2&t=2500_5987500&track=g6vnv0w&sel=g6vnv0w.0.1000000&panel=verdict');


--
-- Data for Name: summary; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.summary VALUES ('6d79aab403a7d0bf688dfc90', '[{"key":"counter:value:GPU load","title":"GPU load","unit":"","value":36.666666666666664},{"key":"counter:value:GPU power","title":"GPU power","unit":"","value":210.0},{"key":"total:gpu_time:","title":"GPU time","unit":"ns","value":1500000.0},{"key":"marker:gpu_time:mlp","title":"mlp · GPU time","unit":"ns","value":1200000.0},{"key":"kernel:gpu_time:void blas::(anonymous namespace)::gemm_fp32<float, blas::Tile<128, 64> >(blas::detail::Operand<float const*, unsigned long>, blas::detail::Operand<float const*, unsigned long>, blas::detail::Operand<…e11878ef23bf9bbc","title":"gemm_fp32<float, Tile<128, 64>> · GPU time","unit":"ns","value":600000.0},{"key":"kernel:gpu_time:gemm_backward","title":"gemm_backward · GPU time","unit":"ns","value":600000.0},{"key":"operator:gpu_time:aten::mm","title":"aten::mm · GPU time","unit":"ns","value":600000.0},{"key":"operator:gpu_time:MmBackward0","title":"MmBackward0 · GPU time","unit":"ns","value":600000.0},{"key":"marker:gpu_time:attention","title":"attention · GPU time","unit":"ns","value":200000.0},{"key":"kernel:gpu_time:_Z9attentionPfi","title":"attention · GPU time","unit":"ns","value":200000.0},{"key":"kernel:gpu_time:accumulate","title":"accumulate · GPU time","unit":"ns","value":100000.0},{"key":"total:step_time:","title":"Step time","unit":"ns","value":3990000.0},{"key":"total:host_time:","title":"Host time","unit":"ns","value":3990000.0},{"key":"marker:host_time:attention","title":"attention · Host time","unit":"ns","value":300000.0},{"key":"marker:host_time:mlp","title":"mlp · Host time","unit":"ns","value":300000.0},{"key":"total:idle_time:","title":"GPU idle time","unit":"ns","value":1988750.0},{"key":"total:busy_share:","title":"GPU busy share","unit":"%","value":42.99534217126478},{"key":"total:compute_share:","title":"GPU compute share","unit":"%","value":42.99534217126478}]', '77aae9aac1c6c5d5-6', 0);


--
-- Data for Name: ticket; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: token; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.token VALUES ('7b4556b9de394c35e0c44039', 'a029e3c5321a7dd582f64953a51b1fde71ce4add0a24ee21a95697ca0a79961b', '917527ed8d0afafaa65b497d', 'admin', NULL, 'admin', 1798699437608, NULL, 1798699437639, '917527ed8d0afafaa65b497d');


--
-- Data for Name: token_exclusion; Type: TABLE DATA; Schema: public; Owner: -
--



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
-- Name: account_group account_group_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.account_group
    ADD CONSTRAINT account_group_pkey PRIMARY KEY (account_id, name);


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
-- Name: derived_counter derived_counter_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.derived_counter
    ADD CONSTRAINT derived_counter_pkey PRIMARY KEY (project_id, name);


--
-- Name: highlights highlights_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.highlights
    ADD CONSTRAINT highlights_pkey PRIMARY KEY (capture_id);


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
    ADD CONSTRAINT layout_pkey PRIMARY KEY (project_id, name);


--
-- Name: member member_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.member
    ADD CONSTRAINT member_pkey PRIMARY KEY (account_id, project_id);


--
-- Name: original original_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.original
    ADD CONSTRAINT original_pkey PRIMARY KEY (sha256);


--
-- Name: pack pack_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pack
    ADD CONSTRAINT pack_pkey PRIMARY KEY (id);


--
-- Name: pack_version pack_version_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pack_version
    ADD CONSTRAINT pack_version_pkey PRIMARY KEY (pack_id, version);


--
-- Name: pinned_result pinned_result_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pinned_result
    ADD CONSTRAINT pinned_result_pkey PRIMARY KEY (id);


--
-- Name: project_group project_group_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.project_group
    ADD CONSTRAINT project_group_pkey PRIMARY KEY (project_id, name);


--
-- Name: project_pack project_pack_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.project_pack
    ADD CONSTRAINT project_pack_pkey PRIMARY KEY (project_id, pack_id);


--
-- Name: project project_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.project
    ADD CONSTRAINT project_pkey PRIMARY KEY (id);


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
-- Name: token_exclusion token_exclusion_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.token_exclusion
    ADD CONSTRAINT token_exclusion_pkey PRIMARY KEY (token_id, project_id);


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
    ADD CONSTRAINT upload_retry_key_key UNIQUE (idempotency_key);


--
-- Name: audit_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX audit_by_age ON public.audit USING btree (created_at, id);


--
-- Name: audit_by_project; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX audit_by_project ON public.audit USING btree (project_id, created_at, id);


--
-- Name: capture_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX capture_by_age ON public.capture USING btree (created_at, id);


--
-- Name: capture_by_content; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX capture_by_content ON public.capture USING btree (sha256);


--
-- Name: capture_by_idempotency_key; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX capture_by_idempotency_key ON public.capture USING btree (idempotency_key);


--
-- Name: capture_by_project; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX capture_by_project ON public.capture USING btree (project_id, created_at, id);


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
-- Name: pack_by_name; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX pack_by_name ON public.pack USING btree (COALESCE(project_id, ''::text), name) WHERE (is_deleted = 0);


--
-- Name: pinned_result_by_capture; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX pinned_result_by_capture ON public.pinned_result USING btree (capture_id);


--
-- Name: project_by_name; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX project_by_name ON public.project USING btree (name);


--
-- Name: share_by_capture; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX share_by_capture ON public.share USING btree (capture_id);


--
-- Name: account_group account_group_account_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.account_group
    ADD CONSTRAINT account_group_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.account(id) ON DELETE CASCADE;


--
-- Name: capture capture_project_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.capture
    ADD CONSTRAINT capture_project_fkey FOREIGN KEY (project_id) REFERENCES public.project(id) ON UPDATE CASCADE;


--
-- Name: comment comment_capture_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.comment
    ADD CONSTRAINT comment_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.capture(id) ON DELETE CASCADE;


--
-- Name: derived_counter derived_counter_project_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.derived_counter
    ADD CONSTRAINT derived_counter_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.project(id) ON DELETE CASCADE;


--
-- Name: highlights highlights_capture_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.highlights
    ADD CONSTRAINT highlights_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.capture(id) ON DELETE CASCADE;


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
    ADD CONSTRAINT layout_project_fkey FOREIGN KEY (project_id) REFERENCES public.project(id) ON UPDATE CASCADE ON DELETE CASCADE;


--
-- Name: member member_account_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.member
    ADD CONSTRAINT member_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.account(id) ON DELETE CASCADE;


--
-- Name: member member_project_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.member
    ADD CONSTRAINT member_project_fkey FOREIGN KEY (project_id) REFERENCES public.project(id) ON UPDATE CASCADE ON DELETE CASCADE;


--
-- Name: pack pack_project_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pack
    ADD CONSTRAINT pack_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.project(id) ON DELETE CASCADE;


--
-- Name: pinned_result pinned_result_capture_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pinned_result
    ADD CONSTRAINT pinned_result_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.capture(id) ON DELETE CASCADE;


--
-- Name: project_group project_group_project_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.project_group
    ADD CONSTRAINT project_group_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.project(id) ON DELETE CASCADE;


--
-- Name: project_pack project_pack_pack_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.project_pack
    ADD CONSTRAINT project_pack_pack_fkey FOREIGN KEY (pack_id) REFERENCES public.pack(id) ON DELETE CASCADE;


--
-- Name: project_pack project_pack_project_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.project_pack
    ADD CONSTRAINT project_pack_project_fkey FOREIGN KEY (project_id) REFERENCES public.project(id) ON UPDATE CASCADE ON DELETE CASCADE;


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
-- Name: share share_token_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.share
    ADD CONSTRAINT share_token_id_fkey FOREIGN KEY (token_id) REFERENCES public.token(id) ON DELETE CASCADE;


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
-- Name: token_exclusion token_exclusion_project_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.token_exclusion
    ADD CONSTRAINT token_exclusion_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.project(id) ON DELETE CASCADE;


--
-- Name: token_exclusion token_exclusion_token_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.token_exclusion
    ADD CONSTRAINT token_exclusion_token_id_fkey FOREIGN KEY (token_id) REFERENCES public.token(id) ON DELETE CASCADE;


--
-- Name: token token_maker_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.token
    ADD CONSTRAINT token_maker_id_fkey FOREIGN KEY (maker_id) REFERENCES public.account(id) ON DELETE SET NULL;


--
-- Name: token token_project_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.token
    ADD CONSTRAINT token_project_fkey FOREIGN KEY (project_id) REFERENCES public.project(id) ON UPDATE CASCADE ON DELETE CASCADE;


--
-- Name: upload_part upload_part_upload_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.upload_part
    ADD CONSTRAINT upload_part_upload_id_fkey FOREIGN KEY (upload_id) REFERENCES public.upload(id) ON DELETE CASCADE;


--
-- Name: upload upload_project_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.upload
    ADD CONSTRAINT upload_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.project(id);


--
-- PostgreSQL database dump complete
--


