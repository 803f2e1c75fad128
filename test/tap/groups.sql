-- Small inputs that trip other fairness tools, and data as people really store it.
BEGIN;
SET client_min_messages = warning;
SELECT * FROM no_plan();

-- A source with `selected` of `people` chosen in each group: (group, selected, people), ...
CREATE FUNCTION counts(groups text) RETURNS text LANGUAGE sql RETURN format(
    'SELECT g, i <= selected AS prediction
     FROM (VALUES %s) v (g, selected, people), generate_series(1, people) i', groups);
CREATE FUNCTION listed(columns text, rows text) RETURNS text LANGUAGE sql
    RETURN format('SELECT * FROM (VALUES %s) v (%s)', rows, columns);

SELECT results_eq($$
    SELECT subject, people, value, reference IS NULL, note IS NULL
    FROM group_fairness(counts($v$('a', 1, 2), ('b', 1, 4), (NULL, 3, 3)$v$), '{g}') WHERE metric = 'selection_rate'$$,
    $$VALUES ('{"g": "a"}'::jsonb, 2::bigint, 0.5::float8, false, true), ('{"g": "b"}', 4, 0.25, false, true),
             ('{"g": null}', 3, 1, true, false)$$, 'the NULL group is shown with its count');
SELECT is((difference, ratio, note)::text, '(0.25,0.5,"1 group with a NULL value left out")', 'and is not compared')
FROM fairness_gaps(counts($$('a', 1, 2), ('b', 1, 4), (NULL, 3, 3)$$), '{g}');
SELECT is(array_agg(value), '{1,0.5,NULL}', 'nor is it the base of impact ratios')
FROM group_fairness(counts($$('a', 1, 2), ('b', 1, 4), (NULL, 3, 3)$$), '{g}') WHERE metric = 'impact_ratio';

CREATE VIEW one_label AS SELECT * FROM (VALUES ('a', 0.9, 1), ('a', 0.1, 1), ('b', 0.9, 1), ('b', 0.8, 0), ('b', 0.2, 0),
    ('c', 0.7, 1), ('c', 0.3, 0)) v (g, prediction, y);
SELECT is(array_agg(subject->>'g' || ' ' || metric), '{"a fpr","a tnr","a auc"}', 'one label leaves three metrics undefined')
FROM group_fairness('one_label', '{g}', label => 'y', threshold => 0.5) WHERE value IS NULL;
SELECT is(array_agg(difference), '{0.5,0.5}', 'the gaps use the groups that have them')
FROM fairness_gaps('one_label', '{g}', label => 'y', threshold => 0.5)
WHERE measure IN ('predictive_equality', 'equalized_odds');

SELECT is((difference, ratio, ratio_ci_low)::text, '(0,,)', 'nobody is selected')
FROM fairness_gaps(counts($$('a', 0, 5), ('b', 0, 5)$$), '{g}');
SELECT is(ratio, 1::float8, 'sizes do not matter') FROM fairness_gaps(counts($$('a', 4, 8), ('b', 1, 2)$$), '{g}');
SELECT is(ratio, 0.8::float8, '3/5 over 3/4 meets the four-fifths rule')
FROM fairness_gaps(counts($$('a', 3, 5), ('b', 3, 4)$$), '{g}');

SELECT is(value, 1::float8, format('a %s score of %s is at its threshold, label %s', type, score, label))
FROM unnest('{float4,float8,numeric}'::text[]) type, unnest('{0.7,0.8}'::float8[]) score, unnest('{NULL,y}'::text[]) label,
     group_fairness(format('SELECT 1 AS g, %s::%s AS prediction, true AS y', score, type), '{g}',
                    label => label, threshold => score)
WHERE metric = 'selection_rate';
SELECT is(value, expected, 'strictly above the median of ' || scores)
FROM (VALUES ('{1,2,3}', 1 / 3.0::float8), ('{1,2,3,4}', 0.5), ('{1,2,2,3}', 0.25), ('{5,5}', 0), ('{-3,-2,-1,-1}', 0.5))
         v (scores, expected),
     group_fairness(format('SELECT 1 AS g, unnest(%L::int[]) AS prediction', scores), '{g}', above_median => true)
WHERE metric = 'selection_rate';

CREATE TYPE answer AS ENUM ('false', 'true');
CREATE DOMAIN code AS integer;
SELECT results_eq(format(query, type, 'g'), format(query, type, 'g::text'), type || ' groups give the result of text')
FROM unnest('{::answer,::boolean,::boolean::int,::boolean::int::code,::boolean::int::float4,::char(9),::json,::jsonb}'::text[]) type,
     (VALUES ($$SELECT * FROM group_fairness('SELECT %2$s, prediction FROM (SELECT (i %% 3 = 0)::text%1$s AS g,
                i %% 4 = 0 AS prediction FROM generate_series(1, 50) i) s', '{g}')$$)) q (query);
SELECT is(array_agg(subject->>'g'), '{0,1,9,10}', 'numbers are one group however they are spelt, in numeric order')
FROM group_fairness(listed('g, prediction', '(1.0, true), (1.00, false), (10, true), (9, true), (0.0, true)'), '{g}')
WHERE metric = 'selection_rate';
SELECT is(array_agg(people), '{2}', 'so are other values that are equal')
FROM group_fairness(listed('g, prediction', $$('1 day'::interval, true), ('24 hours', false)$$), '{g}')
WHERE metric = 'selection_rate';

CREATE VIEW audits (call) AS VALUES
    ($$group_fairness(%L, '{g}') WHERE metric = 'selection_rate'$$),
    ($$fairness_gaps(%L, '{prediction}', within => '{g}')$$),
    ($$group_envy(%L, '{g}') WHERE envier = envied$$),
    ($$discrimination_audit(%L, 'prediction', '{prediction}', by => '{g}') WHERE subject <> '{}'$$);
CREATE FUNCTION audit_of(call text, groups text) RETURNS text LANGUAGE sql RETURN 'SELECT count(*) FROM ' || format(call,
    format('SELECT g, prediction, ARRAY[1, 2] AS utility, 1 AS allocation
            FROM unnest(%s) g, unnest(ARRAY[true, false]) prediction', groups));
SELECT results_eq(audit_of(call, groups), 'VALUES (2::bigint)', format('%s are two groups in %s', groups, call))
FROM audits, unnest(ARRAY['ARRAY[1.0, 1.00, 2]', $$'{0,-0,NaN}'::float8[]$$, $$ARRAY['', NULL, 'a']$$,
                          $$ARRAY['Male', 'female', 'male']$$, $$ARRAY['F', 'F ', E'F\r', 'M']$$]) groups;

SELECT is(ratio, expected, format('positive => %L', positive))
FROM (VALUES (NULL, 0.5::float8), ('false', 1 / 3.0::float8), ('F', 1 / 3.0::float8), ('0', 1 / 3.0::float8), ('1', 0.5))
         v (positive, expected),
     fairness_gaps(counts($$('a', 4, 5), ('b', 2, 5)$$), '{g}', positive => positive);
SELECT is(difference, 0.25::float8, 'weights')
FROM fairness_gaps(listed('g, prediction, w', $$('a', 1, 3), ('a', 0, 1), ('b', 1, 1), ('b', 0, 1), ('b', 0, NULL)$$),
                   '{g}', weight => 'w');
SELECT is((value, round(ci_low::numeric, 4), ci_high)::text, '(1,0.0250,1)', 'one selected row')
FROM group_fairness(counts($$('a', 1, 1)$$), '{g}') WHERE metric = 'selection_rate';
SELECT is((difference, lowest->>'g', highest->>'g')::text, '(0.6,b,c)', 'both groups are named')
FROM fairness_gaps(counts($$('a', 5, 10), ('b', 2, 10), ('c', 8, 10)$$), '{g}');
SELECT is(array_agg(metric), '{selection_rate,impact_ratio}', 'no labels, selection metrics alone')
FROM group_fairness(counts($$('a', 1, 2)$$), '{g}');
SELECT is((difference, note LIKE '%under min_size%')::text, expected, 'min_size => ' || size)
FROM (VALUES (1, '(1,)'), (10, '(0,t)')) v (size, expected),
     fairness_gaps(counts($$('a', 0, 30), ('b', 0, 30), ('c', 1, 1)$$), '{g}', min_size => size);
SELECT throws_like(format($$SELECT * FROM fairness_gaps('SELECT 1 AS g, %s AS prediction', '{g}')$$, score),
                   '%needs a threshold', score || ' asks for a threshold')
FROM unnest('{0.3,0.3::float4,0.3::text,7,-1}'::text[]) score;
SELECT is((ratio, round(p_value::numeric, 6))::text, '(0.5,0.003409)', '12 of 40 against 48 of 80')
FROM group_fairness(counts($$('a', 12, 40), ('b', 48, 80)$$), '{g}') WHERE subject->>'g' = 'a';
SELECT is(round(p_value::numeric, 6), 0.083261, 'over 100,000 rows the test is the pooled z test')
FROM group_fairness(counts($$('a', 30000, 60000), ('b', 30300, 60000)$$), '{g}')
WHERE subject->>'g' = 'b' AND metric = 'selection_rate';

CREATE VIEW decisions AS SELECT i % 2 AS g, i % 3 = 0 AS p, i % 5 < 2 AS y FROM generate_series(1, 60) i;
SELECT results_eq(
    format($$SELECT metric, value FROM group_fairness(%L, '{g}', 'P', 'Y', %L)$$,
           format('SELECT g, %s AS p, %s AS y FROM decisions', prediction, label), positive),
    $$SELECT metric, value FROM group_fairness('decisions', '{g}', 'p', 'y')$$,
    format('prediction %s, label %s', prediction, label))
FROM (VALUES ('p::int', 'y', NULL), ('p', 'y::int * 1.00', NULL), ('p::int::float8', 'y::int::smallint', NULL),
             ('p', 'upper(y::text)', NULL), ('p::text', 'y::int', 'TRUE'), ('p::text::answer', 'y', 'true'),
             ('p::int * 2 - 1', 'y::int * 2.0 - 1', '1'), ('p::int + 1', 'y::int + 1', '2'),
             ($$CASE WHEN p THEN 'Hire' ELSE 'Pass' END$$, $$CASE WHEN y THEN 'HIRE' ELSE 'PASS' END$$, 'hire'),
             ($$CASE WHEN p THEN 'hire' ELSE 'pass' END$$, 'y', 'hire'),
             ('p', $$CASE WHEN y THEN 'good' ELSE 'bad' END$$, 'good')) v (prediction, label, positive);
SELECT is(array_agg(class || '=' || numerator), '{2=1,10=2,11=0}', 'multiclass gives each class of either column its rows')
FROM group_fairness(listed('g, prediction, y', '(1, 10, 10), (1, 10, 11), (1, 2, 2)'), '{g}', label => 'y', multiclass => true)
WHERE metric = 'selection_rate';

SELECT is(array_agg(value), '{1,1}', 'classes that would both read as false stay apart')
FROM group_fairness(listed('g, prediction, y', $$(1, 'f', 'f'), (1, 'n', 'n')$$), '{g}', label => 'y') WHERE metric = 'accuracy';

-- Labels are missing more often for those who were turned down, and for most of group 2.
CREATE VIEW partly AS SELECT i % 3 AS g, i % 7 > i % 3 + 1 AS p, i % 7 + i % 4 AS score, 1 + i % 5 AS w, 'c' || i % 4 AS guess,
    CASE WHEN (i % 7 > 3 OR i % 2 = 0) AND (i % 3 < 2 OR i < 30) THEN i % 5 < 3 END AS y,
    CASE WHEN i % 11 > 2 THEN 'c' || i % 5 END AS truth FROM generate_series(1, 200) i;
SELECT results_eq(format(query, 'partly', prediction, label, rest, selection),
                  format(query, CASE WHEN selection THEN 'partly' ELSE format('SELECT * FROM partly WHERE %s IS NOT NULL', label) END,
                         prediction, CASE WHEN NOT selection THEN label END, rest, selection),
                  format('rows without a label count in %s: %s%s', CASE WHEN selection THEN 'selection rates' ELSE 'no other' END,
                         prediction, rest))
FROM (VALUES ('p', 'y', ''), ('p', 'y', ', weight => ''w'''), ('p', 'y', ', min_size => 20'), ('score', 'y', ', threshold => 5'),
             ('guess', 'truth', '')) v (prediction, label, rest), unnest('{t,f}'::boolean[]) selection,
     (VALUES ($$SELECT subject, class, metric, people, value, round(ci_low::numeric, 13), reference, ratio, round(p_value::numeric, 13)
                FROM group_fairness(%L, '{g}', %L, %L%s)
                WHERE class <> 'c4' AND (metric IN ('selection_rate', 'impact_ratio')) = %L$$)) q (query);
SELECT is(array_agg(measure), '{demographic_parity,predictive_parity}', 'with labels for the selected alone, other gaps are undefined')
FROM fairness_gaps('SELECT g, p, CASE WHEN p THEN y END AS y FROM partly', '{g}', 'p', 'y') WHERE difference IS NOT NULL;
SELECT is(array_agg(DISTINCT metric), '{for,impact_ratio,npv,selection_rate}', 'and so with labels for the rest alone')
FROM group_fairness('SELECT g, score, CASE WHEN score < 5 THEN y END AS y FROM partly', '{g}', 'score', 'y', threshold => 5)
WHERE coalesce(value, ci_low) IS NOT NULL;

CREATE VIEW crossed AS SELECT i % 3 AS race, i % 4 = 0 AS sex, i % 5 = 0 AS prediction FROM generate_series(1, 61) i;
SELECT is(array_agg(DISTINCT reference::text), expected::text[], format('reference => %L', given))
FROM (VALUES (NULL::jsonb, ARRAY['{"race": "1"}', '{"sex": "false", "race": "1"}', '{"sex": "false"}']),
             ('{"RACE": 2.0}', ARRAY['{"race": "2"}', '{"sex": "false", "race": "2"}', '{"sex": "false"}']),
             ('{"race": "0", "sex": true}', ARRAY['{"race": "0"}', '{"sex": "true", "race": "0"}', '{"sex": "true"}']))
         v (given, expected),
     group_fairness('crossed', '{race,sex}', reference => given)
WHERE metric = 'selection_rate' GROUP BY given, expected;
SELECT is_empty($$SELECT * FROM fairness_gaps('SELECT * FROM crossed WHERE false', '{race}')$$, 'no rows, no gaps');

SELECT * FROM finish();
ROLLBACK;
