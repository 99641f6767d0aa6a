"""The SQL of format 2, which lets the writers of one log share a flush of the write-ahead log.

A writer that waits for the disk while it holds the log's lock limits the log to one append for each
flush. So `lintai.write` runs three transactions in one call:

1. The first takes the lock, appends, and commits without waiting for the disk.
2. The second stores a receipt for the last position, and commits durably. The write-ahead log is
   flushed in order, so that makes the first transaction durable too.
3. The third notifies the followers. A commit that notifies holds a lock of the whole server, so it
   must be one that needs no flush.

After the first, the events are visible although a crash could lose them. Every read therefore stops
at `lintai.durable_head`, the highest receipt. A receipt becomes visible only once it is durable,
also on a synchronous standby if there is one.

A crash or a cancellation can leave events without a receipt. A reader that finds such events while
nobody is storing a receipt stores one itself, and its read returns after that durable commit.

A node of format 1 ignores receipts, so it must be refused.
"""

from lintai_events.postgres.first_format import LOG_LOCK

# Whoever is storing a receipt holds this advisory lock if it can. Nobody ever waits for it.
_RECEIPT_LOCK = LOG_LOCK + 2
# A log has at most 61 receipts. Concurrent transactions have nearly consecutive ids, so they use
# different slots, and none waits for another's row lock.
_STORE_RECEIPT = """INSERT INTO lintai.receipts VALUES (_head, _log, txid_current() % 61)
        ON CONFLICT (log, slot) DO UPDATE SET position = greatest(receipts.position, _head)"""

_RECEIPTS = f"""
CREATE TABLE lintai.receipts (
    position bigint  NOT NULL,
    log      integer NOT NULL,
    slot     integer NOT NULL,
    PRIMARY KEY (log, slot)
);
INSERT INTO lintai.receipts SELECT max(position), log, 0 FROM lintai.events GROUP BY log;

-- A role that may read or add events must be able to do the same with their receipts.
DO $$
DECLARE
    _grant record;
BEGIN
    FOR _grant IN SELECT grantee, privilege_type
        FROM pg_class, aclexplode(relacl)
        WHERE oid = 'lintai.events'::regclass AND privilege_type IN ('SELECT', 'INSERT')
    LOOP
        EXECUTE format('GRANT %s ON lintai.receipts TO %s',
            CASE _grant.privilege_type WHEN 'SELECT' THEN 'SELECT' ELSE 'INSERT, UPDATE' END,
            CASE _grant.grantee WHEN 0 THEN 'PUBLIC' ELSE _grant.grantee::regrole::text END);
    END LOOP;
END $$;

-- Returns a position up to which the log is durable once the caller has committed.
CREATE FUNCTION lintai.durable_head(_name text, _must_flush boolean DEFAULT false) RETURNS bigint
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    _log integer; _head bigint; _durable bigint;
BEGIN
    SELECT number,
        (SELECT position FROM lintai.events WHERE log = number ORDER BY position DESC LIMIT 1),
        (SELECT coalesce(max(position), 0) FROM lintai.receipts WHERE log = number)
    INTO _log, _head, _durable FROM lintai.logs WHERE name = _name;
    IF _head > _durable AND has_table_privilege('lintai.receipts', 'INSERT') THEN
        IF pg_try_advisory_xact_lock({_RECEIPT_LOCK}, _log) OR _must_flush THEN
            {_STORE_RECEIPT};
            RETURN _head;
        END IF;
    END IF;
    RETURN coalesce(_durable, 0);
END $$;
"""

# The usual append has only ids and subjects that are new. There is then no duplicate, tombstone or
# conflict to consider, so one statement stores the batch, and `_position` and `_lsn` return what
# precedes it. In any other case, such as an erasure, `lintai.append` applies its rules to one draft
# at a time in a single durable transaction, and `_events` returns its result.
#
# A tombstone can bar a restored event by its id, so such ids are also looked up among the subjects.
# These lookups ignore the log's number, so that no cached plan can walk through a whole log.
# Behind a pooler the session has the server's defaults, so the procedure sets what it depends on.
_WRITE = f"""
CREATE PROCEDURE lintai.write(
    _format integer, _name text, _node text, _now bigint, _wait_ms integer,
    _restored boolean, _key text, _seen bigint, _drafts jsonb, _is_simple boolean,
    INOUT _position bigint, INOUT _lsn bigint, INOUT _events json
) LANGUAGE plpgsql AS $$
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
        pg_advisory_xact_lock({LOG_LOCK}, hashtext(_name));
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

        PERFORM pg_try_advisory_xact_lock_shared({_RECEIPT_LOCK}, _log),
            set_config('synchronous_commit', _commit_mode, true);
        _head := _position + jsonb_array_length(_drafts);
        {_STORE_RECEIPT};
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
"""

MIGRATION = _RECEIPTS + _WRITE
