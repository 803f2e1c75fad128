-- A model means the same on every kind of source, and generated columns follow the attribute.
BEGIN;
SET client_min_messages = warning;
SELECT no_plan();

CREATE TABLE people (
    dropped int, id int, sex text, income int,
    bonus int GENERATED ALWAYS AS (CASE sex WHEN 'F' THEN 0 ELSE income / 5 END) STORED,
    doubled int GENERATED ALWAYS AS (2 * income) STORED, race text
) PARTITION BY RANGE (id);
ALTER TABLE people DROP COLUMN dropped;
CREATE TABLE early PARTITION OF people FOR VALUES FROM (0) TO (300);
CREATE TABLE late PARTITION OF people DEFAULT;
INSERT INTO people (id, sex, income, race)
SELECT id, (ARRAY['F', 'M'])[1 + id / 100 % 2], id % 100, (ARRAY['a', 'b'])[1 + id % 2] FROM generate_series(0, 599) id;
CREATE VIEW v AS TABLE people;
CREATE MATERIALIZED VIEW stored AS TABLE v;
CREATE FUNCTION rows_of_people() RETURNS SETOF people BEGIN ATOMIC SELECT * FROM people; END;
CREATE TABLE sexes AS SELECT * FROM (VALUES ('F'), ('M')) v (sex);
CREATE TABLE parent (sex text, income int, bonus int);
CREATE TABLE child (bonus int GENERATED ALWAYS AS (CASE sex WHEN 'F' THEN 0 ELSE income / 5 END) STORED, sex text, income int);
INSERT INTO child (sex, income) SELECT sex, income FROM people;
CREATE VIEW renamed AS SELECT race, bonus AS extra, income, sex AS gender FROM v;

CREATE FUNCTION risk(source text, model text, sensitive text[] DEFAULT '{sex}') RETURNS float8
    RETURN (SELECT worst_case_risk FROM discrimination_audit(source, model, sensitive) LIMIT 1);
CREATE FUNCTION approve(p people) RETURNS boolean RETURN p.income + p.bonus >= 60;

-- Incomes from 50 to 59 reach 60 only with the bonus.
SELECT is(risk(source, 'income + bonus >= 60'), 0.1::float8, 'a generated column is recomputed in ' || source)
FROM unnest(ARRAY['people', 'early', 'v', 'SELECT * FROM v WHERE id < 400',
                  'WITH w AS MATERIALIZED (TABLE v) SELECT * FROM (TABLE w) t',
                  'SELECT * FROM people JOIN generate_series(0, 599) id USING (id)',
                  'SELECT sex, income, bonus FROM people GROUP BY 1, 2, 3', 'stored', 'SELECT * FROM rows_of_people()',
                  'TABLE early UNION ALL TABLE late', 'SELECT * FROM sexes LEFT JOIN people USING (sex)',
                  'SELECT a.sex, b.income, b.bonus FROM v a JOIN people b USING (id)']) source;

SELECT current_setting('server_version_num')::int < 160000 AS children_may_differ \gset
\if :children_may_differ
ALTER TABLE child INHERIT parent;
SELECT is(risk('parent', 'income + bonus >= 60'), 0.1::float8, 'where only a child generates it');
\endif

CREATE TABLE flags (id int, sex text, male int GENERATED ALWAYS AS (CASE sex WHEN 'M' THEN 1 ELSE 0 END) STORED);
INSERT INTO flags VALUES (1, 'F'), (2, 'M'), (3, NULL);
SELECT is(risk('SELECT * FROM generate_series(1, 4) id LEFT JOIN flags USING (id)', 'male IS NULL'), 0.25::float8,
          'it is NULL where an outer join finds no row');
SELECT is(risk('renamed', 'income + extra >= 60', '{gender,race}'), 0.1::float8, 'under other names');
SELECT is(risk('people', model), 0.1::float8, 'and in ' || model)
FROM unnest(ARRAY['approve(people)', '(SELECT people.income + people.bonus) >= 60',
                  $$(to_jsonb(people) ->> 'bonus')::int + income >= 60$$]) model;
SELECT is(risk('people', 'income + bonus >= 60 AND id >= 0', '{sex,income}'), 0.1::float8, 'with all its inputs changed');
SELECT is(count(*), 60::bigint, 'for the cases too') FROM discrimination_cases('v', 'income + bonus >= 60', '{sex}');
SELECT is(risk('people', 'bonus > 0', '{bonus,sex}'), 1::float8, 'a generated column can itself be sensitive');
SELECT is(risk('SELECT sex, doubled FROM people', $$doubled > 99 AND sex = 'F'$$), 0.5::float8,
          'one that follows no sensitive column needs no inputs');

SELECT throws_like(format('SELECT risk(%L, $$bonus > 0 OR sex IS NULL$$)', source),
                   'model reads column "bonus", which the audit cannot recompute', 'no stale value in ' || source)
FROM unnest(ARRAY['SELECT sex, bonus FROM people', 'SELECT lower(sex) AS sex, income, bonus FROM v',
                  'SELECT sex, income, bonus + 1 AS bonus FROM people',
                  'SELECT sex, income, bonus FROM early UNION ALL SELECT sex, income, id FROM late',
                  'SELECT sex, income, (SELECT p.bonus) FROM people p',
                  'SELECT sex, length(p::text) AS bonus FROM people p']) source;

SELECT is(risk(source, model), 1::float8, model || ' on ' || source)
FROM (VALUES ('v', $$public.v.sex = 'F'$$), ('public.v', $$v.sex = 'F'$$), ('people', $$public.people.sex = 'F'$$),
             ('people', 'sex || ctid || tableoid'), ('early', 'sex || ctid')) v (source, model);
SELECT is(value, 1::float8, 'and in a report that keeps its rows')
FROM fairness_report('v', '{"discrimination": {"model": "public.v.sex", "sensitive": ["sex"]},
                            "group_fairness": {"groups": ["sex"], "prediction": "race"}}')
WHERE measure = 'worst_case_risk';

SELECT * FROM finish();
ROLLBACK;
