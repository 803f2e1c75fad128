-- discrimination_audit and discrimination_cases against a table of every person under every combination.
BEGIN;
SET client_min_messages = warning;
SET jit = off;
SELECT no_plan();
SELECT setseed(0.2);

CREATE TYPE band AS ENUM ('young', 'middle', 'old');
CREATE DOMAIN grade AS numeric CHECK (VALUE >= 0);
CREATE TABLE people AS
SELECT id, 0 AS dropped, floor(random() * 100)::int AS income,
       (ARRAY['F', 'M'])[1 + (random() < 0.6)::int] AS sex,
       (ARRAY['a', 'b', 'c', 'd', NULL])[1 + floor(random() * 5)::int]::varchar(5) AS race,
       (enum_range(NULL::band))[1 + floor(random() * 3)::int] AS age,
       nullif(random() < 0.3, id % 9 = 0 AND random() < 0.5) AS "Has ""kids""",
       id % 23 AS region, id % 29 AS district, round(id % 3, id % 2)::grade AS grade,
       nullif(id % 4, 3) AS branch
FROM generate_series(1, 120) id;
ALTER TABLE people DROP COLUMN dropped;
UPDATE people SET income = NULL WHERE id % 40 = 0;

CREATE TABLE cutoffs AS SELECT * FROM (VALUES ('a', 30), ('b', 50), ('c', 70)) v (race, cutoff);
CREATE FUNCTION in_sql(income int, sex text) RETURNS boolean LANGUAGE sql RETURN income > 40 + 10 * (sex = 'F')::int;
CREATE FUNCTION in_plpgsql(income int, sex text, age band) RETURNS int LANGUAGE plpgsql
    AS $$BEGIN RETURN (income + 9 * (sex = 'M')::int - 9 * (age = 'old')::int) / 34; END$$;
CREATE FUNCTION whole_row(p people) RETURNS boolean LANGUAGE plpgsql
    AS $$BEGIN RETURN in_sql(p.income, p.sex) OR p.age = 'old'; END$$;

-- Fills `tried` for attributes x and y. A domain is a SQL array, or NULL for the observed values.
CREATE PROCEDURE try_all(model text, x text, y text, x_domain text) LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE IF EXISTS tried;
    EXECUTE format($query$
        CREATE TABLE tried AS
        WITH xs AS (SELECT DISTINCT v FROM unnest(%4$s) v WHERE v IS NOT NULL),
             ys AS (SELECT DISTINCT %3$I AS v FROM people WHERE %3$I IS NOT NULL)
        SELECT p.id, p.branch, x.v::text AS x, y.v::text AS y,
               x.v IS DISTINCT FROM p.%2$I AS x_moved, y.v IS DISTINCT FROM p.%3$I AS y_moved,
               (SELECT count(*) FROM xs WHERE v IS DISTINCT FROM p.%2$I) AS x_others,
               (SELECT count(*) FROM ys WHERE v IS DISTINCT FROM p.%3$I) AS y_others,
               (SELECT (%1$s)::text FROM people WHERE id = p.id) AS before,
               (SELECT (%1$s)::text
                FROM jsonb_populate_record(p, jsonb_build_object(%2$L, x.v, %3$L, y.v)) people) AS after
        FROM people p, LATERAL (TABLE xs UNION SELECT p.%2$I) x, LATERAL (TABLE ys UNION SELECT p.%3$I) y
    $query$, model || E'\n', x, y, coalesce(x_domain, format('ARRAY(SELECT %I FROM people)', x)));
END$$;

CREATE FUNCTION check_audit(model text, x text, y text, positive text DEFAULT NULL, p float8 DEFAULT 1,
                            x_domain text DEFAULT NULL, source text DEFAULT 'people')
RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    domains jsonb;
BEGIN
    CALL try_all(model, x, y, x_domain);
    IF x_domain IS NOT NULL THEN
        EXECUTE format('SELECT jsonb_build_object(%L, %s)', x, x_domain) INTO domains;
    END IF;
    RETURN NEXT bag_eq(
        format($query$
            SELECT attributes, subject, people, round(risk::numeric, 10) AS risk,
                   round(worst_case_risk * people) AS worst, round(gained * people) AS gained,
                   round(lost * people) AS lost
            FROM discrimination_audit(%L, %L, %L, '{branch}', %L, %L, %L)
        $query$, source, model, ARRAY[x, y], domains, positive, p),
        format($query$
            WITH weighed AS (
                SELECT *, after IS DISTINCT FROM before AS changed, coalesce(%4$L, 'true') AS positive
                FROM tried, LATERAL (VALUES
                    (ARRAY[%1$L], NOT y_moved, %3$s / x_others),
                    (ARRAY[%2$L], NOT x_moved, %3$s / y_others),
                    (ARRAY[%1$L, %2$L], true, CASE WHEN x_moved THEN %3$s / x_others ELSE 1 - %3$s END
                                            * CASE WHEN y_moved THEN %3$s / y_others ELSE 1 - %3$s END)
                ) v (attributes, counts, chance)
                WHERE counts AND id IN (SELECT id FROM tried WHERE after IS NOT NULL)
            ), persons AS (
                SELECT attributes, branch, sum(chance * changed::int) AS risk, bool_or(changed) AS worst,
                       bool_or(changed AND after = positive) AS gained, bool_or(changed AND before = positive) AS lost
                FROM weighed GROUP BY attributes, id, branch
            )
            SELECT attributes,
                   CASE grouping(branch) WHEN 1 THEN '{}' ELSE jsonb_build_object('branch', branch::text) END,
                   count(*) AS people, round(avg(risk)::numeric, 10), count(*) FILTER (WHERE worst)::float8 AS worst,
                   count(*) FILTER (WHERE gained)::float8 AS gained, count(*) FILTER (WHERE lost)::float8 AS lost
            FROM persons GROUP BY attributes, ROLLUP (branch)
        $query$, x, y, p || '::float8', positive),
        'audit of ' || model);

    IF x <> 'grade' THEN
        RETURN NEXT results_eq(
            format($query$
                SELECT c.id::int, x_moved::int + y_moved::int
                FROM discrimination_cases(%1$L, %2$L, %3$L, %4$L) WITH ORDINALITY c
                LEFT JOIN tried t ON t.id = c.id::int
                    AND change = jsonb_strip_nulls(jsonb_build_object(%5$L, CASE WHEN x_moved THEN x END,
                                                                      %6$L, CASE WHEN y_moved THEN y END))
                    AND prediction IS NOT DISTINCT FROM before AND perturbed IS NOT DISTINCT FROM after
                ORDER BY ordinality
            $query$, source, model, ARRAY[x, y], domains, x, y),
            'SELECT id, min(x_moved::int + y_moved::int) FROM tried WHERE after IS DISTINCT FROM before
             GROUP BY id ORDER BY count(*) DESC, id',
            'cases of ' || model);
    END IF;
END$$;

SELECT check_audit($$CASE WHEN sex = 'F' THEN income > 60 WHEN race = 'b' THEN income > 30 ELSE income > 50 END$$,
                   'sex', 'race');
SELECT check_audit($$(sex = 'F') <> (age = 'old') -- changes that cancel$$, 'sex', 'age', p => 0.3);
SELECT check_audit('in_sql(income, people.sex)', 'sex', 'age', p => 0.5);
SELECT check_audit('in_plpgsql(income, sex, age)', 'age', 'sex', '2', source => 'SELECT * FROM people');
SELECT check_audit('whole_row(people)', 'sex', 'age');
SELECT check_audit($$income > 50 AND "Has ""kids""" OR race = 'a'$$, 'Has "kids"', 'race', 'false', 0.8);
SELECT check_audit($$income > (SELECT cutoff FROM cutoffs c WHERE c.race = people.race) - 9 * (sex = 'F')::int$$,
                   'race', 'sex');
SELECT check_audit($$CASE WHEN income + 10 * grade > 60 THEN age ELSE 'old' END$$, 'grade', 'age', 'old');
SELECT check_audit($$CASE WHEN income > region * 4 THEN sex END$$, 'region', 'sex', 'F', 0.9, 'ARRAY[1, 20, 50, 1]');
SELECT check_audit($$floor((income + (race < 'c')::int * 9) / 40::float8)$$, 'race', 'sex', '1', 1,
                   $$ARRAY['a', 'z']::varchar[]$$);
SELECT check_audit($$div(income + 9 * (race < 'c')::int, 40)$$, 'race', 'sex', '0');

-- Past a few hundred combinations the query loops over them.
DELETE FROM people WHERE id > 40;
SELECT check_audit('income + region > district + (SELECT 50 + people.region % 2)', 'region', 'district', p => 0.6);
UPDATE people SET district = NULL WHERE id % 11 = 0;
SELECT check_audit($$(to_jsonb(people) ->> 'district')::int + region > income$$, 'region', 'district', 'true', 0.6,
                   'ARRAY(SELECT generate_series(3, 25))');

SELECT results_eq(
    $$SELECT attributes::text, domains FROM discrimination_audit('people', 'age > ''young''', '{AGE,sex}')$$,
    $$VALUES ('{age}', '{"age": ["young", "middle", "old"]}'::jsonb), ('{sex}', '{"sex": ["F", "M"]}'),
             ('{age,sex}', '{"age": ["young", "middle", "old"], "sex": ["F", "M"]}')$$,
    'the values tried come back, in their type''s order');

CREATE TABLE audit AS
SELECT * FROM discrimination_audit('people', 'in_sql(income, sex)', '{sex}', by => '{branch}', confidence => 0.8);
SELECT is((SELECT risk_gap FROM audit WHERE subject = '{}'), max(risk) - min(risk), 'the gap leaves out the NULL group')
FROM audit WHERE subject ->> 'branch' IS NOT NULL;
SELECT results_eq(
    $$SELECT risk, worst_ci_low, worst_ci_high FROM audit WHERE subject = '{}'$$,
    $$SELECT (s).risk, (s).ci_low, (s).ci_high
      FROM (SELECT discrimination_stats(in_sql(income, sex), in_sql(income, translate(sex, 'FM', 'MF')), 0.8) s
            FROM people) t$$,
    'with two values the audit is the flip');
SELECT ok(abs(people * (risk * ln(risk / ci_high) + (1 - risk) * ln((1 - risk) / (1 - ci_high))) - ln(10)) < 1e-9,
          'the interval is the KL bound with a trial for each person')
FROM audit WHERE subject = '{}';

SELECT results_eq(
    $$SELECT gained IS NULL FROM unnest('{"(sex = ''F'')::int", "(sex = ''F'')::int + 1", sex}'::text[]) model,
                                 discrimination_audit('people', model, '{sex}')$$,
    'VALUES (false), (true), (true)',
    'only booleans and 0/1 have a positive class by default');
SELECT results_eq(
    $$SELECT * FROM discrimination_cases('people', 'income + region > 60', '{region}', top => 3)$$,
    $$SELECT * FROM discrimination_cases('people', 'income + region > 60', '{region}') LIMIT 3$$,
    'top keeps the first cases');
SELECT is(people, 500::bigint, 'a volatile source is read once')
FROM discrimination_audit('SELECT (random() * 1e6)::int % 90 AS age FROM generate_series(1, 500)', 'age > 3', '{age}');

CREATE VIEW spelt AS SELECT unnest('{F,f,M}'::text[]) AS sex;
SELECT is(risk, 1::float8, 'two spellings of a value do not dilute the risk')
FROM discrimination_audit('spelt', $$lower(sex) = 'f'$$, '{sex}');
SELECT is(round(risk::numeric * 3, 9), 2.0, 'unless both are listed')
FROM discrimination_audit('spelt', $$lower(sex) = 'f'$$, '{sex}', domains => '{"sex": ["F", "f", "M"]}');
SELECT is((worst_case_risk, domains->>'sex')::text, (1, '["M", "X"]')::text, 'a listed value is tried as the column spells it')
FROM discrimination_audit('spelt', $$sex = 'M'$$, '{sex}', domains => '{"sex": ["X", "m"]}');
SELECT is((gained * 3, lost * 3)::text, '(2,1)', 'the positive class matches in any letter case')
FROM discrimination_audit('spelt', 'sex', '{sex}', domains => '{"sex": ["F", "f", "M"]}', positive => 'm');

-- Component 1 ignores sex; component 2 gives outcome 2 to men.
CREATE TABLE models AS SELECT '{"version": 1, "components": [
    {"weight": 0.5, "intercepts": [0, -50], "coefficients": [[0, 0], [1, 0]]},
    {"weight": 0.5, "intercepts": [0, -0.5], "coefficients": [[0, 0], [0, 1]]}]}'::ef_mixture AS model;
SELECT check_audit($$ef_predict((TABLE models), ARRAY[income, (sex = 'M')::int], id)$$, 'sex', 'age', '2');
SELECT throws_like(
    $$SELECT discrimination_audit('people', 'ef_predict((TABLE models), ARRAY[1, (sex = ''M'')::int])', '{sex}')
      FROM generate_series(1, 5)$$,
    '%two different answers%', 'fresh draws are refused');

SELECT * FROM finish();
ROLLBACK;
