"""The SQL of format 1: the tables, erasure, and the function that appends any drafts."""

# The first half of a log's advisory lock's key. It spells "LNTA".
LOG_LOCK = 0x4C4E5441
OUTDATED, TOO_NEW = "LN001", "LN002"  # The error codes of `lintai.append`.
# An append sends a notice after this many drafts, so that a long one does not hit the timeout for
# a silent server.
DRAFTS_PER_NOTICE = 100

_TABLES = """
CREATE TABLE lintai.format (number integer NOT NULL);
INSERT INTO lintai.format VALUES (0);
CREATE TABLE lintai.logs (
    number integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name   text NOT NULL UNIQUE,
    id     text NOT NULL DEFAULT replace(gen_random_uuid()::text, '-', ''),
    key    text NOT NULL DEFAULT replace(gen_random_uuid()::text, '-', '')
);
CREATE TABLE lintai.events (
    position bigint  NOT NULL,
    lsn      bigint  NOT NULL,
    time     bigint  NOT NULL,
    log      integer NOT NULL,
    version  integer NOT NULL,
    id       text COLLATE "C" NOT NULL,
    type     text COLLATE "C" NOT NULL,
    node     text NOT NULL,
    scope    text COLLATE "C" NOT NULL,
    provider text NOT NULL,
    session  text NOT NULL,
    subject  text COLLATE "C" NOT NULL,
    PRIMARY KEY (log, position),
    UNIQUE (id, log)
);
CREATE TABLE lintai.bodies (
    position bigint  NOT NULL,
    log      integer NOT NULL,
    kind     text    NOT NULL,  -- To erasure: spared, recorded, turn or other.
    copy_of  text COLLATE "C",
    -- A copy's tombstone's id, without and with `by_age`: the server has no BLAKE2 to make it.
    tombstone_ids text[],
    body     text    NOT NULL,
    PRIMARY KEY (log, position)
);
CREATE INDEX events_by_subject ON lintai.events (subject, log) WHERE subject != '';
CREATE INDEX bodies_by_original ON lintai.bodies (copy_of, log) WHERE copy_of IS NOT NULL;

CREATE FUNCTION lintai.refuse() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN RAISE 'events are immutable'; END $$;
CREATE TRIGGER events_are_not_changed BEFORE UPDATE OR DELETE OR TRUNCATE ON lintai.events
    EXECUTE FUNCTION lintai.refuse();
CREATE TRIGGER bodies_are_not_changed BEFORE UPDATE ON lintai.bodies
    EXECUTE FUNCTION lintai.refuse();

CREATE TYPE lintai.draft AS (
    id text, type text, version integer, time bigint, node text, scope text, provider text,
    session text, subject text, body text, kind text, copy_of text, tombstone_ids text[]
);
CREATE TYPE lintai.event AS (
    position bigint, lsn bigint, id text, type text, version integer, time bigint, node text,
    scope text, provider text, session text, subject text, body text
);
"""

# These are the rules of sqlite/writer.py and sqlite/body_erasure.py. One test suite covers both.
_ERASURE = """
CREATE FUNCTION lintai.is_forgotten(_log integer, _scope text, _subject text) RETURNS boolean
LANGUAGE plpgsql AS $$ BEGIN
    RETURN EXISTS (
        SELECT FROM lintai.events WHERE subject = _subject AND subject != '' AND log = _log
            AND type = 'Forgotten' AND scope = coalesce(_scope, scope));
END $$;

CREATE FUNCTION lintai.is_barred(_log integer, d lintai.draft, _restored boolean) RETURNS boolean
LANGUAGE plpgsql AS $$ BEGIN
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

CREATE FUNCTION lintai.tombstone(_scope text, _subject text, _ids text[], _by_age boolean)
RETURNS lintai.draft LANGUAGE sql AS $$
    SELECT _ids[1 + _by_age::integer], 'Forgotten', 1, NULL::bigint, NULL, _scope, '', '', _subject,
        CASE WHEN _by_age THEN '{"by_age":true}' ELSE '{}' END, 'spared', NULL, NULL::text[]
$$;

-- Destroys the bodies that a tombstone names. Returns the tombstones that must follow it.
CREATE FUNCTION lintai.erase(_log integer, d lintai.draft) RETURNS lintai.draft[]
LANGUAGE plpgsql AS $$ BEGIN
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
"""

# Sequential scans are off because PL/pgSQL caches plans. A plan that was made while the tables were
# empty would otherwise keep scanning them.
_APPEND = f"""
CREATE FUNCTION lintai.append(
    _format integer, _name text, _node text, _now bigint, _wait_ms integer,
    _restored boolean, _key text, _seen bigint, _drafts json
) RETURNS SETOF lintai.event LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    _log lintai.logs; _head bigint; _position bigint; _lsn bigint; _count integer := 0;
    d lintai.draft; waiting lintai.draft[];
BEGIN
    PERFORM set_config('lock_timeout', _wait_ms::text, true),
        pg_advisory_xact_lock({LOG_LOCK}, hashtext(_name));
    IF (SELECT number FROM lintai.format) > _format THEN
        RAISE SQLSTATE '{TOO_NEW}';
    END IF;
    SELECT * INTO _log FROM lintai.logs WHERE name = _name;
    IF NOT FOUND THEN
        INSERT INTO lintai.logs (name) VALUES (_name) RETURNING * INTO _log;
    END IF;
    IF _seen NOTNULL AND _key != _log.key THEN
        RAISE SQLSTATE '{OUTDATED}';
    ELSIF _key NOT IN ('', _log.key) THEN
        UPDATE lintai.logs SET key = _key WHERE number = _log.number
            AND NOT EXISTS (SELECT FROM lintai.events WHERE log = _log.number AND subject != '');
    END IF;
    SELECT position, lsn INTO _head, _lsn FROM lintai.events WHERE log = _log.number
        ORDER BY position DESC LIMIT 1;
    _position := coalesce(_head, 0);

    FOR d IN SELECT * FROM json_populate_recordset(NULL::lintai.draft, _drafts) LOOP
        _count := _count + 1;
        IF _count % {DRAFTS_PER_NOTICE} = 0 THEN
            RAISE INFO 'appending';
        END IF;
        IF _seen < _head THEN
            IF EXISTS (
                SELECT FROM lintai.events
                WHERE log = _log.number AND position > _seen AND position <= _head
                    AND (id = d.id OR (subject = d.subject AND subject != '' AND scope = d.scope))
            ) THEN
                RAISE SQLSTATE '{OUTDATED}';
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
"""

MIGRATION = _TABLES + _ERASURE + _APPEND
