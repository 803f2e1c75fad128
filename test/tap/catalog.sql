-- Every object is described and marked for the planner.
BEGIN;
SELECT plan(8);

CREATE VIEW members AS
SELECT classid, objid FROM pg_depend
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'envyfree');

CREATE VIEW functions AS
SELECT *, coalesce(proargnames[1] = 'source', false) AS runs_a_query
FROM pg_proc WHERE oid IN (SELECT objid FROM members WHERE classid = 'pg_proc'::regclass);

SELECT cmp_ok(count(*), '>', 100::bigint, 'the walk finds the functions') FROM functions;

SELECT is_empty($$
    SELECT pg_describe_object(classid, objid, 0) FROM members
    WHERE NOT EXISTS (SELECT FROM pg_description WHERE (classoid, objoid) = (classid, objid))
      AND NOT EXISTS (SELECT FROM pg_depend d WHERE (d.classid, d.objid, d.deptype) = (members.classid, members.objid, 'i'))
$$, 'every object has a comment');

SELECT is_empty($$SELECT proname FROM functions WHERE runs_a_query AND (provolatile, proparallel) <> ('v', 'u')$$,
                'what runs a query is volatile and parallel unsafe');

SELECT set_eq($$SELECT oid::regprocedure::text FROM functions WHERE NOT runs_a_query AND (provolatile = 'v' OR proparallel <> 's')$$,
              ARRAY['ef_predict(ef_mixture,double precision[])', 'ef_predict(ef_neighbors,double precision[])'],
              'only a fresh draw is otherwise volatile or kept from the workers');

SELECT is_empty($$SELECT proname FROM functions WHERE prokind = 'f' AND runs_a_query AND procost < 1000$$,
                'what runs a query has a cost to match');

SELECT is_empty($$SELECT proname FROM functions WHERE prosecdef OR proleakproof$$, 'nothing has rights of its own');

SELECT is_empty($$
    SELECT proname FROM functions JOIN pg_aggregate ON aggfnoid = oid
    WHERE aggcombinefn = 0 OR aggtranstype <> 'envyfree_state'::regtype
$$, 'every aggregate merges flat states');

SELECT is_empty($$SELECT relname FROM pg_class JOIN members ON objid = oid AND classid = tableoid WHERE relkind <> 'c'$$,
                'the extension owns no tables');

SELECT * FROM finish();
ROLLBACK;
