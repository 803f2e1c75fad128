\echo Use "ALTER EXTENSION envyfree UPDATE" to load this file. \quit

/*
 * Puts `definition`, a CREATE FUNCTION, in the place of a function that has fewer arguments or
 * result columns. The new function gets the old one's privileges.
 *
 * If something of the user's depends on the old function, it cannot be dropped. It is then renamed,
 * turned into a SQL wrapper of the new one, and handed over to the extension's owner.
 */
CREATE PROCEDURE envyfree_replace_function(old regprocedure, definition text) LANGUAGE plpgsql AS $$
DECLARE
    was pg_catalog.pg_proc := (SELECT p FROM pg_catalog.pg_proc p WHERE oid = old);
    wrapper name := was.proname || '_0_1_0';
    namesakes oid[] := ARRAY(SELECT oid FROM pg_catalog.pg_proc WHERE proname = was.proname);
    new regprocedure;
    granted record;
    call text;
    columns text;
BEGIN
    EXECUTE pg_catalog.format('ALTER FUNCTION %s RENAME TO %I', old, wrapper);
    EXECUTE definition;
    SELECT oid INTO STRICT new FROM pg_catalog.pg_proc
    WHERE proname = was.proname AND pronamespace = was.pronamespace AND oid <> ALL (namesakes);

    IF was.proacl IS NOT NULL THEN
        EXECUTE pg_catalog.format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', new);
        FOR granted IN SELECT * FROM pg_catalog.aclexplode(was.proacl) LOOP
            EXECUTE pg_catalog.format('GRANT EXECUTE ON FUNCTION %s TO %s %s', new,
                CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END,
                CASE WHEN granted.is_grantable THEN 'WITH GRANT OPTION' END);
        END LOOP;
        -- Granted here, they would pass for the extension's own, and pg_dump would leave them out.
        DELETE FROM pg_catalog.pg_init_privs WHERE classoid = 'pg_catalog.pg_proc'::regclass AND objoid = new;
        DELETE FROM pg_catalog.pg_shdepend
        WHERE classid = 'pg_catalog.pg_proc'::regclass AND objid = new AND deptype = 'i'
          AND dbid = (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database());
    END IF;

    IF NOT EXISTS (SELECT FROM pg_catalog.pg_depend
                   WHERE refclassid = 'pg_catalog.pg_proc'::regclass AND refobjid = old) THEN
        EXECUTE pg_catalog.format('DROP FUNCTION %s', old);
        RETURN;
    END IF;

    SELECT pg_catalog.format('%I(%s)', was.proname,
               pg_catalog.string_agg(pg_catalog.format('%I => $%s', name, place), ', ')
                   FILTER (WHERE place <= was.pronargs)),
           pg_catalog.string_agg(pg_catalog.format('result.%I', name), ', ' ORDER BY place)
               FILTER (WHERE place > was.pronargs)
    INTO call, columns
    FROM pg_catalog.unnest(was.proargnames) WITH ORDINALITY AS names (name, place);

    EXECUTE pg_catalog.format(
        'CREATE OR REPLACE FUNCTION %I(%s) RETURNS %s LANGUAGE sql %s %s PARALLEL %s BEGIN ATOMIC SELECT %s; END',
        wrapper, pg_catalog.pg_get_function_arguments(old), pg_catalog.pg_get_function_result(old),
        CASE was.provolatile WHEN 'i' THEN 'IMMUTABLE' WHEN 's' THEN 'STABLE' END,
        CASE WHEN was.proisstrict THEN 'STRICT' END,
        CASE was.proparallel WHEN 's' THEN 'SAFE' WHEN 'r' THEN 'RESTRICTED' ELSE 'UNSAFE' END,
        CASE WHEN columns IS NULL THEN call ELSE pg_catalog.format('%s FROM %s AS result', columns, call) END);
    EXECUTE pg_catalog.format('ALTER EXTENSION envyfree DROP FUNCTION %s', old);
    EXECUTE pg_catalog.format('ALTER FUNCTION %s OWNER TO %s', old,
        (SELECT extowner::regrole FROM pg_catalog.pg_extension WHERE extname = 'envyfree'));
    RAISE WARNING 'objects that used % now use %, which calls it', was.proname, wrapper
        USING HINT = 'They work as before. Once you have made them anew, you can drop that function.';
END
$$;

-- What was stored of perturb() may no longer be what it draws.
DO $$
DECLARE
    users text := (
        WITH RECURSIVE used (catalog, object, part) AS (
            SELECT tableoid, oid, 0 FROM pg_catalog.pg_proc WHERE prosrc IN ('perturb_by_integer', 'perturb_by_text')
            UNION
            SELECT classid, objid, objsubid FROM pg_catalog.pg_depend
            JOIN used ON refclassid = catalog AND refobjid = object AND catalog = 'pg_catalog.pg_proc'::regclass)
        SELECT pg_catalog.string_agg(pg_catalog.pg_describe_object(catalog, object, part), ', ')
        FROM used
        WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE classid = catalog AND objid = object AND deptype = 'e'));
BEGIN
    IF users IS NOT NULL THEN
        RAISE WARNING 'perturb() no longer follows the collation or the encoding, so its draws may have changed'
            USING DETAIL = pg_catalog.format('It is used by %s.', users),
                  HINT = 'Rebuild indexes on it, and compute again what you have stored of it.';
    END IF;
END
$$;

DROP PROCEDURE envyfree_replace_function(regprocedure, text);
