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
CREATE SCHEMA lintai;
CREATE TYPE lintai.draft AS (
	id text,
	type text,
	version integer,
	"time" bigint,
	node text,
	scope text,
	provider text,
	session text,
	subject text,
	body text,
	kind text,
	copy_of text,
	tombstone_ids text[]
);
CREATE TYPE lintai.event AS (
	"position" bigint,
	lsn bigint,
	id text,
	type text,
	version integer,
	"time" bigint,
	node text,
	scope text,
	provider text,
	session text,
	subject text,
	body text
);
CREATE FUNCTION lintai.append(_format integer, _name text, _node text, _now bigint, _wait_ms integer, _restored boolean, _key text, _seen bigint, _drafts json) RETURNS SETOF lintai.event
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
DECLARE
    _log lintai.logs; _head bigint; _position bigint; _lsn bigint; _count integer := 0;
    d lintai.draft; waiting lintai.draft[];
BEGIN
    PERFORM set_config('lock_timeout', _wait_ms::text, true),
        pg_advisory_xact_lock(1280201793, hashtext(_name));
    IF (SELECT number FROM lintai.format) > _format THEN
        RAISE SQLSTATE 'LN002';
    END IF;
    SELECT * INTO _log FROM lintai.logs WHERE name = _name;
    IF NOT FOUND THEN
        INSERT INTO lintai.logs (name) VALUES (_name) RETURNING * INTO _log;
    END IF;
    IF _seen NOTNULL AND _key != _log.key THEN
        RAISE SQLSTATE 'LN001';
    ELSIF _key NOT IN ('', _log.key) THEN
        UPDATE lintai.logs SET key = _key WHERE number = _log.number
            AND NOT EXISTS (SELECT FROM lintai.events WHERE log = _log.number AND subject != '');
    END IF;
    SELECT position, lsn INTO _head, _lsn FROM lintai.events WHERE log = _log.number
        ORDER BY position DESC LIMIT 1;
    _position := coalesce(_head, 0);
    FOR d IN SELECT * FROM json_populate_recordset(NULL::lintai.draft, _drafts) LOOP
        _count := _count + 1;
        IF _count % 100 = 0 THEN
            RAISE INFO 'appending';
        END IF;
        IF _seen < _head THEN
            IF EXISTS (
                SELECT FROM lintai.events
                WHERE log = _log.number AND position > _seen AND position <= _head
                    AND (id = d.id OR (subject = d.subject AND subject != '' AND scope = d.scope))
            ) THEN
                RAISE SQLSTATE 'LN001';
            END IF;
        END IF;
        waiting := ARRAY[d];
        WHILE cardinality(waiting) > 0 LOOP
            d := waiting[cardinality(waiting)];
            waiting := waiting[:cardinality(waiting) - 1];
            d.time := coalesce(d.time, _now);
            d.node := coalesce(d.node, _node);
            INSERT INTO lintai.events VALUES (
                _position + 1, greatest(_lsn + 1, _now << 16), d.time, _log.number, d.version,
                d.id, d.type, d.node, d.scope, d.provider, d.session, d.subject
            ) ON CONFLICT (id, log) DO NOTHING;
            CONTINUE WHEN NOT FOUND;
            _position := _position + 1;
            _lsn := greatest(_lsn + 1, _now << 16);
            IF d.copy_of NOTNULL AND lintai.is_forgotten(_log.number, d.scope, d.copy_of) THEN
                waiting := waiting || lintai.tombstone(d.scope, d.subject, d.tombstone_ids, false);
            ELSIF d.body NOTNULL AND NOT lintai.is_barred(_log.number, d, _restored) THEN
                INSERT INTO lintai.bodies
                    VALUES (_position, _log.number, d.kind, d.copy_of, d.tombstone_ids, d.body);
                RETURN NEXT (_position, _lsn, d.id, d.type, d.version, d.time, d.node, d.scope,
                    d.provider, d.session, d.subject, d.body)::lintai.event;
                IF d.type IN ('Forgotten', 'RecordingsErased') THEN
                    waiting := waiting || lintai.erase(_log.number, d);
                END IF;
            END IF;
        END LOOP;
    END LOOP;
    IF _position > coalesce(_head, 0) THEN
        PERFORM pg_notify('lintai_' || _log.id, '');
    END IF;
END $$;
CREATE FUNCTION lintai.durable_head(_name text, _must_flush boolean DEFAULT false) RETURNS bigint
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
DECLARE
    _log integer; _head bigint; _durable bigint;
BEGIN
    SELECT number,
        (SELECT position FROM lintai.events WHERE log = number ORDER BY position DESC LIMIT 1),
        (SELECT coalesce(max(position), 0) FROM lintai.receipts WHERE log = number)
    INTO _log, _head, _durable FROM lintai.logs WHERE name = _name;
    IF _head > _durable AND has_table_privilege('lintai.receipts', 'INSERT') THEN
        IF pg_try_advisory_xact_lock(1280201795, _log) OR _must_flush THEN
            INSERT INTO lintai.receipts VALUES (_head, _log, txid_current() % 61)
        ON CONFLICT (log, slot) DO UPDATE SET position = greatest(receipts.position, _head);
            RETURN _head;
        END IF;
    END IF;
    RETURN coalesce(_durable, 0);
END $$;
CREATE FUNCTION lintai.erase(_log integer, d lintai.draft) RETURNS lintai.draft[]
    LANGUAGE plpgsql
    AS $$ BEGIN
    IF d.type = 'RecordingsErased' THEN
        DELETE FROM lintai.bodies b USING lintai.events e
        WHERE b.log = _log AND e.log = _log AND e.position = b.position AND kind = 'recorded'
            AND time < (d.body::json ->> 'before')::bigint;
        RETURN '{}';
    END IF;
    DELETE FROM lintai.bodies WHERE log = _log AND kind != 'spared' AND position = ANY (ARRAY(
        SELECT position FROM lintai.events
        WHERE subject = d.subject AND subject != '' AND log = _log AND scope = d.scope
        UNION ALL SELECT position FROM lintai.events
        WHERE id = d.subject AND log = _log AND scope = d.scope));
    RETURN ARRAY(
        SELECT lintai.tombstone(scope, subject, tombstone_ids, d.body::json ->> 'by_age' NOTNULL)
        FROM lintai.bodies JOIN lintai.events USING (log, position)
        WHERE copy_of = d.subject AND log = _log AND scope = d.scope ORDER BY position);
END $$;
CREATE FUNCTION lintai.is_barred(_log integer, d lintai.draft, _restored boolean) RETURNS boolean
    LANGUAGE plpgsql
    AS $$ BEGIN
    IF d.kind = 'spared' THEN
        RETURN false;
    ELSIF NOT _restored THEN
        RETURN lintai.is_forgotten(
            _log, CASE WHEN d.kind = 'other' THEN d.scope END, d.subject);
    ELSIF d.kind = 'recorded' THEN
        IF d.time < (SELECT max((body::json ->> 'before')::bigint)
                     FROM lintai.events JOIN lintai.bodies USING (log, position)
                     WHERE log = _log AND type = 'RecordingsErased') THEN
            RETURN true;
        END IF;
    END IF;
    RETURN lintai.is_forgotten(_log, d.scope, d.id)
        OR lintai.is_forgotten(_log, d.scope, d.subject);
END $$;
CREATE FUNCTION lintai.is_forgotten(_log integer, _scope text, _subject text) RETURNS boolean
    LANGUAGE plpgsql
    AS $$ BEGIN
    RETURN EXISTS (
        SELECT FROM lintai.events WHERE subject = _subject AND subject != '' AND log = _log
            AND type = 'Forgotten' AND scope = coalesce(_scope, scope));
END $$;
CREATE FUNCTION lintai.refuse() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN RAISE 'events are immutable'; END $$;
CREATE FUNCTION lintai.tombstone(_scope text, _subject text, _ids text[], _by_age boolean) RETURNS lintai.draft
    LANGUAGE sql
    AS $$
    SELECT _ids[1 + _by_age::integer], 'Forgotten', 1, NULL::bigint, NULL, _scope, '', '', _subject,
        CASE WHEN _by_age THEN '{"by_age":true}' ELSE '{}' END, 'spared', NULL, NULL::text[]
$$;
CREATE PROCEDURE lintai.write(IN _format integer, IN _name text, IN _node text, IN _now bigint, IN _wait_ms integer, IN _restored boolean, IN _key text, IN _seen bigint, IN _drafts jsonb, IN _is_simple boolean, INOUT _position bigint, INOUT _lsn bigint, INOUT _events json)
    LANGUAGE plpgsql
    AS $$
DECLARE
    _log integer; _log_id text; _head bigint;
    _commit_mode text := coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on');
BEGIN
    IF current_setting('transaction_isolation') != 'read committed' THEN
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;
    PERFORM set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),
        set_config('plan_cache_mode', 'force_generic_plan', true),
        set_config('lock_timeout', _wait_ms::text, true),
        pg_advisory_xact_lock(1280201793, hashtext(_name));
    SELECT logs.number, logs.id, head.position, greatest(head.lsn, (_now << 16) - 1)
    INTO _log, _log_id, _position, _lsn
    FROM lintai.logs, LATERAL (
        SELECT position, lsn FROM lintai.events WHERE log = logs.number
        ORDER BY position DESC LIMIT 1) AS head
    WHERE _is_simple AND (SELECT number FROM lintai.format) = _format
        AND name = _name AND (_key = key OR _key = '' AND _seen ISNULL)
        AND NOT EXISTS (
            SELECT FROM lintai.events WHERE id = ANY (ARRAY(
                SELECT value ->> 'id' FROM jsonb_array_elements(_drafts))))
        AND NOT EXISTS (
            SELECT FROM lintai.events WHERE subject != '' AND subject = ANY (ARRAY(
                SELECT value ->> 'subject' FROM jsonb_array_elements(_drafts) UNION ALL
                SELECT value ->> 'id' FROM jsonb_array_elements(_drafts) WHERE _restored)));
    IF FOUND THEN
        WITH batch AS (
            SELECT * FROM jsonb_populate_recordset(NULL::lintai.draft, _drafts) WITH ORDINALITY
        ), envelopes AS (
            INSERT INTO lintai.events
            SELECT _position + ordinality, _lsn + ordinality, coalesce(time, _now), _log, version,
                id, type, coalesce(node, _node), scope, provider, session, subject FROM batch)
        INSERT INTO lintai.bodies
        SELECT _position + ordinality, _log, kind, NULL, NULL, body FROM batch;
        PERFORM set_config('synchronous_commit', 'off', true);
        COMMIT AND CHAIN;
        PERFORM pg_try_advisory_xact_lock_shared(1280201795, _log),
            set_config('synchronous_commit', _commit_mode, true);
        _head := _position + jsonb_array_length(_drafts);
        INSERT INTO lintai.receipts VALUES (_head, _log, txid_current() % 61)
        ON CONFLICT (log, slot) DO UPDATE SET position = greatest(receipts.position, _head);
        COMMIT;
        PERFORM pg_notify('lintai_' || _log_id, '');
    ELSE
        PERFORM set_config('plan_cache_mode', 'auto', true),
            set_config('synchronous_commit', _commit_mode, true);
        SELECT json_agg(stored) INTO _events FROM lintai.append(
            _format, _name, _node, _now, _wait_ms, _restored, _key, _seen, _drafts::json) AS stored;
        PERFORM lintai.durable_head(_name, _must_flush => true);
    END IF;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE lintai.bodies (
    "position" bigint NOT NULL,
    log integer NOT NULL,
    kind text NOT NULL,
    copy_of text COLLATE pg_catalog."C",
    tombstone_ids text[],
    body text NOT NULL
);
CREATE TABLE lintai.events (
    "position" bigint NOT NULL,
    lsn bigint NOT NULL,
    "time" bigint NOT NULL,
    log integer NOT NULL,
    version integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL COLLATE pg_catalog."C",
    node text NOT NULL,
    scope text NOT NULL COLLATE pg_catalog."C",
    provider text NOT NULL,
    session text NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE lintai.format (
    number integer NOT NULL
);
CREATE TABLE lintai.logs (
    number integer NOT NULL,
    name text NOT NULL,
    id text DEFAULT replace((gen_random_uuid())::text, '-'::text, ''::text) NOT NULL,
    key text DEFAULT replace((gen_random_uuid())::text, '-'::text, ''::text) NOT NULL
);
ALTER TABLE lintai.logs ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME lintai.logs_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE lintai.receipts (
    "position" bigint NOT NULL,
    log integer NOT NULL,
    slot integer NOT NULL
);
INSERT INTO lintai.bodies VALUES (1, 1, 'turn', NULL, NULL, '{"at":1798677670057,"request":"The cart total is one cent short. Fix it.","request_parts":[["typed",0,41]],"result":"We decided to keep all money as integer cents. 金额用整数。","extent":58,"capture_version":1,"paths":["README.md"],"failures":[{"command":"pytest","error":"AssertionError: 999 != 1000"}],"stamp":{"branch":"main","revision":"2caf6f3195b2a94439866e2deb61cc1be16ec69d","files":{"README.md":"607dc6daf06d"}},"author":"Dev"}');
INSERT INTO lintai.bodies VALUES (2, 1, 'other', NULL, NULL, '{"at":1798677671035,"content":"Deploys go out on Monday.","source":"remember","stamp":{"branch":"main","revision":"2caf6f3195b2a94439866e2deb61cc1be16ec69d"},"author":"Dev"}');
INSERT INTO lintai.bodies VALUES (3, 1, 'other', NULL, NULL, '{"at":1798677671938,"content":"Ship any day.","source":"remember","stamp":{"branch":"main","revision":"2caf6f3195b2a94439866e2deb61cc1be16ec69d"},"author":"Dev"}');
INSERT INTO lintai.bodies VALUES (4, 1, 'other', NULL, NULL, '{"at":1798677672825,"content":"Never push to main.","source":"remember","stamp":{"branch":"main","revision":"2caf6f3195b2a94439866e2deb61cc1be16ec69d"},"author":"Dev"}');
INSERT INTO lintai.bodies VALUES (6, 1, 'spared', NULL, NULL, '{"by":"2e18322925a4f1d0"}');
INSERT INTO lintai.bodies VALUES (7, 1, 'other', NULL, NULL, '{}');
INSERT INTO lintai.bodies VALUES (8, 1, 'other', NULL, NULL, '{}');
INSERT INTO lintai.bodies VALUES (9, 1, 'other', NULL, NULL, '{}');
INSERT INTO lintai.bodies VALUES (10, 1, 'spared', NULL, NULL, '{}');
INSERT INTO lintai.bodies VALUES (11, 1, 'other', NULL, NULL, '{"at":1798677683822,"content":"The ledger numbers invoices.","source":"src:notes/ledger","stamp":{"branch":"main","revision":"2caf6f3195b2a94439866e2deb61cc1be16ec69d"},"author":"Dev"}');
INSERT INTO lintai.bodies VALUES (1, 2, 'other', NULL, NULL, '{}');
INSERT INTO lintai.bodies VALUES (2, 2, 'other', NULL, NULL, '{"at":1798677685863,"content":"I am allergic to peanuts.","concept":"message","naming":{"session":"r1"}}');
INSERT INTO lintai.bodies VALUES (3, 2, 'other', NULL, NULL, '{"at":1798677686107,"content":"Lives in Lisbon.","naming":{"id":"home","concept":"note"},"revision":1798677686113}');
INSERT INTO lintai.events VALUES (1, 117878139807334400, 1798677670195, 1, 1, '5741d048e17bc45e486e6bfb4bcfef58', 'TurnCaptured', 'a66ccc58', 'project', 'claude', '577b8992-25e8-4bfa-aa4a-28c67bdc59e7', '48d96156bf54b02c');
INSERT INTO lintai.events VALUES (2, 117878139866185728, 1798677671265, 1, 1, '948a89fe95d2e284226050b5ebf65a86', 'DocumentAdded', 'a66ccc58', 'project', 'claude', '', '7142c9d783f48fad');
INSERT INTO lintai.events VALUES (3, 117878139921956864, 1798677672107, 1, 1, '35dc32439408629bd96ff1fac635642c', 'DocumentAdded', 'a66ccc58', 'project', 'claude', '', '2e18322925a4f1d0');
INSERT INTO lintai.events VALUES (4, 117878139980677120, 1798677672998, 1, 1, 'b992987786bf073f582268acc8e9c7bc', 'DocumentAdded', 'a66ccc58', 'project', 'claude', '', '307ca8d720a12009');
INSERT INTO lintai.events VALUES (5, 117878140037562368, 1798677673875, 1, 1, 'fdbff823f46373599ce417f3a8459bc4', 'DocumentAdded', 'a66ccc58', 'project', 'claude', '', 'af04c1747582ee00');
INSERT INTO lintai.events VALUES (6, 117878140110110720, 1798677675020, 1, 1, 'c426245dc6934ebbbc5ac58d9fe2ca35', 'Superseded', 'a66ccc58', 'project', 'claude', '', '7142c9d783f48fad');
INSERT INTO lintai.events VALUES (7, 117878140184952832, 1798677676162, 1, 1, '1fb98fa9aa4b07765c3086c718b86654', 'Pinned', 'a66ccc58', 'project', 'claude', '', '2e18322925a4f1d0');
INSERT INTO lintai.events VALUES (8, 117878140263137280, 1798677677355, 1, 1, 'c63e031839ea8432110cde73e7c68c38', 'Unpinned', 'a66ccc58', 'project', 'claude', '', '2e18322925a4f1d0');
INSERT INTO lintai.events VALUES (9, 117878140332670976, 1798677678416, 1, 1, 'fb1aad4e6e7076854a866cb6e097fe54', 'Pinned', 'a66ccc58', 'project', 'claude', '', '307ca8d720a12009');
INSERT INTO lintai.events VALUES (10, 117878140452732928, 1798677680216, 1, 1, 'eb5afc0c0a7c8f8a0f119b25287a5ea4', 'Forgotten', 'a66ccc58', 'project', '', '', 'af04c1747582ee00');
INSERT INTO lintai.events VALUES (11, 117878140691939328, 1798677683840, 1, 1, '122bde553429a83cfe5480f881f7d012', 'DocumentAdded', 'a66ccc58', 'project', 'claude', '', '24b41f62881bff7a');
INSERT INTO lintai.events VALUES (1, 117878140830547968, 1798677686013, 2, 1, 'a14cde305b1b9b16ca7d09ee099f8548', 'RequestAccepted', '4bf0ca26', 'user:4fc3eb5e73c859a1715ab6a167ff3299', '', '', '');
INSERT INTO lintai.events VALUES (2, 117878140830547969, 1798677686013, 2, 1, '85488a3d49260aac9493f3c49c7da098', 'DocumentAdded', '4bf0ca26', 'user:4fc3eb5e73c859a1715ab6a167ff3299', '', '3ef912276e0b0350', '91dba4da5b1eb4cf');
INSERT INTO lintai.events VALUES (3, 117878140837101568, 1798677686113, 2, 1, '1e966588bc864fc10c97ee52d1e6ec0e', 'DocumentAdded', '4bf0ca26', 'user:ececaaeaacd88932e4bb03881abebaeb', '', '', 'b19f08a70f2b390f');
INSERT INTO lintai.format VALUES (2);
INSERT INTO lintai.logs OVERRIDING SYSTEM VALUE VALUES (1, 'project:example.com/acme/shop', 'c0d1d8b64ac04a41980372f9146b3c4a', '3f152cd4d5ce4ca08eee608ed0195998');
INSERT INTO lintai.logs OVERRIDING SYSTEM VALUE VALUES (2, 'users:default', '474866bbcaae4d0bbf5f5219d7004839', '346f96addb9f4ba98b5cb3c5ace14da5');
INSERT INTO lintai.receipts VALUES (1, 1, 56);
INSERT INTO lintai.receipts VALUES (2, 1, 58);
INSERT INTO lintai.receipts VALUES (3, 1, 0);
INSERT INTO lintai.receipts VALUES (4, 1, 3);
INSERT INTO lintai.receipts VALUES (5, 1, 6);
INSERT INTO lintai.receipts VALUES (6, 1, 8);
INSERT INTO lintai.receipts VALUES (7, 1, 9);
INSERT INTO lintai.receipts VALUES (8, 1, 10);
INSERT INTO lintai.receipts VALUES (9, 1, 11);
INSERT INTO lintai.receipts VALUES (10, 1, 12);
INSERT INTO lintai.receipts VALUES (11, 1, 14);
INSERT INTO lintai.receipts VALUES (2, 2, 17);
INSERT INTO lintai.receipts VALUES (3, 2, 19);
SELECT pg_catalog.setval('lintai.logs_number_seq', 2, true);
ALTER TABLE ONLY lintai.bodies
    ADD CONSTRAINT bodies_pkey PRIMARY KEY (log, "position");
ALTER TABLE ONLY lintai.events
    ADD CONSTRAINT events_id_log_key UNIQUE (id, log);
ALTER TABLE ONLY lintai.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (log, "position");
ALTER TABLE ONLY lintai.logs
    ADD CONSTRAINT logs_name_key UNIQUE (name);
ALTER TABLE ONLY lintai.logs
    ADD CONSTRAINT logs_pkey PRIMARY KEY (number);
ALTER TABLE ONLY lintai.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (log, slot);
CREATE INDEX bodies_by_original ON lintai.bodies USING btree (copy_of, log) WHERE (copy_of IS NOT NULL);
CREATE INDEX events_by_subject ON lintai.events USING btree (subject, log) WHERE (subject <> ''::text);
CREATE TRIGGER bodies_are_not_changed BEFORE UPDATE ON lintai.bodies FOR EACH STATEMENT EXECUTE FUNCTION lintai.refuse();
CREATE TRIGGER events_are_not_changed BEFORE DELETE OR UPDATE OR TRUNCATE ON lintai.events FOR EACH STATEMENT EXECUTE FUNCTION lintai.refuse();
