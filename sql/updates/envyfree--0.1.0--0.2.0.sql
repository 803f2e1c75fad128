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

-- These gain the argument `unknown`, and the last two more arguments and columns besides.

CALL envyfree_replace_function(
    'envy_pairs(text, float8, bigint, text, text, text)', $new$
CREATE FUNCTION envy_pairs(
    source text, tolerance float8 DEFAULT 0, top bigint DEFAULT NULL,
    id text DEFAULT 'id', utility text DEFAULT 'utility', allocation text DEFAULT 'allocation',
    eligible text DEFAULT NULL
) RETURNS TABLE (envier text, envied text, envy float8)
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 10000 ROWS 1000 $new$);
COMMENT ON FUNCTION envy_pairs(text, float8, bigint, text, text, text, text) IS 'who envies whom, worst first';

CALL envyfree_replace_function(
    'envy_individuals(text, float8, text, text, text)', $new$
CREATE FUNCTION envy_individuals(
    source text, tolerance float8 DEFAULT 0,
    id text DEFAULT 'id', utility text DEFAULT 'utility', allocation text DEFAULT 'allocation',
    eligible text DEFAULT NULL
) RETURNS TABLE (
    id text, own_utility float8, envies bigint, envied_by bigint,
    mean_envy float8, max_envy float8, most_envied text
)   AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 10000 ROWS 10000 $new$);
COMMENT ON FUNCTION envy_individuals(text, float8, text, text, text, text) IS 'the envy that each person feels and attracts';

CALL envyfree_replace_function(
    'group_envy(text, text[], float8, text, text, float8)', $new$
CREATE FUNCTION group_envy(
    source text, groups text[], tolerance float8 DEFAULT 0,
    utility text DEFAULT 'utility', allocation text DEFAULT 'allocation', confidence float8 DEFAULT 0.95,
    unknown text[] DEFAULT NULL, eligible text DEFAULT NULL
) RETURNS TABLE (
    envier jsonb, envied jsonb, people bigint, pairs numeric, envious_pairs numeric,
    envy_rate float8, ci_low float8, ci_high float8, mean_envy float8,
    net_envy float8, net_ci_low float8, net_ci_high float8, exact boolean
)   AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 10000 ROWS 25 $new$);
COMMENT ON FUNCTION group_envy(text, text[], float8, text, text, float8, text[], text)
    IS 'the envy of each group towards each group';

CALL envyfree_replace_function(
    'envy_distribution(text, integer, text, text)', $new$
CREATE FUNCTION envy_distribution(
    source text, bins integer DEFAULT 40, utility text DEFAULT 'utility', allocation text DEFAULT 'allocation',
    eligible text DEFAULT NULL
) RETURNS TABLE (bin_low float8, bin_high float8, pairs numeric, cumulative_share float8, exact boolean)
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 10000 ROWS 40 $new$);
COMMENT ON FUNCTION envy_distribution(text, integer, text, text, text)
    IS 'the histogram and cumulative distribution of signed envy';

CALL envyfree_replace_function(
    'ef_assign(text, float8, boolean, text, text, text)', $new$
CREATE FUNCTION ef_assign(
    source text, tolerance float8 DEFAULT 0, deterministic boolean DEFAULT false,
    id text DEFAULT 'id', utility text DEFAULT 'utility', loss text DEFAULT 'loss',
    eligible text DEFAULT NULL, options jsonb DEFAULT '{}'
) RETURNS TABLE (id text, allocation float8[], loss float8)
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 1000000 ROWS 500 $new$);
COMMENT ON FUNCTION ef_assign(text, float8, boolean, text, text, text, text, jsonb)
    IS 'the cheapest envy-free allocation of the people in a source';

CALL envyfree_replace_function(
    'discrimination_audit(text, text, text[], text[], jsonb, text, float8, float8)', $new$
CREATE FUNCTION discrimination_audit(
    source text, model text, sensitive text[], by text[] DEFAULT NULL, domains jsonb DEFAULT NULL,
    positive text DEFAULT NULL, probability float8 DEFAULT 1, confidence float8 DEFAULT 0.95,
    unknown text[] DEFAULT NULL
) RETURNS TABLE (
    attributes text[], subject jsonb, people bigint, risk float8, ci_low float8, ci_high float8,
    worst_case_risk float8, worst_ci_low float8, worst_ci_high float8, gained float8, lost float8,
    risk_gap float8, domains jsonb
) AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 100000 ROWS 10 $new$);
COMMENT ON FUNCTION discrimination_audit(text, text, text[], text[], jsonb, text, float8, float8, text[])
    IS 'the exact discrimination risk of a SQL expression: by attribute, jointly and by group';

CALL envyfree_replace_function(
    'discrimination_cases(text, text, text[], jsonb, bigint, text)', $new$
CREATE FUNCTION discrimination_cases(
    source text, model text, sensitive text[], domains jsonb DEFAULT NULL, top bigint DEFAULT NULL,
    id text DEFAULT 'id', unknown text[] DEFAULT NULL
) RETURNS TABLE (id text, change jsonb, prediction text, perturbed text)
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 100000 ROWS 1000 $new$);
COMMENT ON FUNCTION discrimination_cases(text, text, text[], jsonb, bigint, text, text[])
    IS 'the people whose decision changes when only their sensitive attributes do';

CALL envyfree_replace_function(
    'prune_ensemble(text, bigint, text, text, text, bigint, float8)', $new$
CREATE FUNCTION prune_ensemble(
    source text, max_members bigint DEFAULT NULL, predictions text DEFAULT 'predictions',
    perturbed text DEFAULT 'perturbed', label text DEFAULT 'label', seed bigint DEFAULT 0,
    holdout float8 DEFAULT 0.25, unknown text[] DEFAULT NULL
) RETURNS TABLE (
    weights float8[], members integer, error float8, risk float8, holdout_error float8, holdout_risk float8
) AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 1000000 ROWS 20 $new$);
COMMENT ON FUNCTION prune_ensemble(text, bigint, text, text, text, bigint, float8, text[])
    IS 'the subsets of an ensemble that trade error best against discrimination risk';

CALL envyfree_replace_function(
    'group_fairness(text, text[], text, text, text, float8, boolean, boolean, text, text[], jsonb, bigint, float8)', $new$
CREATE FUNCTION group_fairness(
    source text, groups text[], prediction text DEFAULT 'prediction', label text DEFAULT NULL,
    positive text DEFAULT NULL, threshold float8 DEFAULT NULL, above_median boolean DEFAULT false,
    multiclass boolean DEFAULT false, weight text DEFAULT NULL, within text[] DEFAULT NULL,
    reference jsonb DEFAULT NULL, min_size float8 DEFAULT 1, confidence float8 DEFAULT 0.95,
    unknown text[] DEFAULT NULL, favorable text DEFAULT NULL, label_positive text DEFAULT NULL,
    count text DEFAULT NULL, person text DEFAULT NULL, membership boolean DEFAULT false)
RETURNS TABLE (
    attributes text[], stratum jsonb, subject jsonb, class text, metric text, people bigint,
    value float8, ci_low float8, ci_high float8, reference jsonb, difference float8, ratio float8,
    p_value float8, note text, numerator float8, denominator float8,
    difference_ci_low float8, difference_ci_high float8, ratio_ci_low float8, ratio_ci_high float8, weighted_value float8)
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 100000 ROWS 100 $new$);
COMMENT ON FUNCTION group_fairness(
    text, text[], text, text, text, float8, boolean, boolean, text, text[], jsonb, float8, float8, text[],
    text, text, text, text, boolean)
    IS 'selection and error rates of each group, with intervals and a test against a reference group';

CALL envyfree_replace_function(
    'fairness_gaps(text, text[], text, text, text, float8, boolean, boolean, text, text[], bigint, float8)', $new$
CREATE FUNCTION fairness_gaps(
    source text, groups text[], prediction text DEFAULT 'prediction', label text DEFAULT NULL,
    positive text DEFAULT NULL, threshold float8 DEFAULT NULL, above_median boolean DEFAULT false,
    multiclass boolean DEFAULT false, weight text DEFAULT NULL, within text[] DEFAULT NULL,
    min_size float8 DEFAULT 1, confidence float8 DEFAULT 0.95,
    unknown text[] DEFAULT NULL, favorable text DEFAULT NULL, label_positive text DEFAULT NULL,
    count text DEFAULT NULL, person text DEFAULT NULL, membership boolean DEFAULT false)
RETURNS TABLE (
    attributes text[], stratum jsonb, class text, measure text, difference float8, ci_low float8,
    ci_high float8, ratio float8, ratio_ci_low float8, ratio_ci_high float8, lowest jsonb,
    highest jsonb, note text, weighted_difference float8, weighted_ratio float8)
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 100000 ROWS 18 $new$);
COMMENT ON FUNCTION fairness_gaps(
    text, text[], text, text, text, float8, boolean, boolean, text, text[], float8, float8, text[],
    text, text, text, text, boolean)
    IS 'demographic parity, equalized odds and other gaps between the highest and the lowest group';

CREATE FUNCTION envyfree_number(value text, unknown text[], name text) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION envyfree_number(text, text[], text) IS 'reads a text column of a source as numbers';

CREATE FUNCTION discrimination_add(envyfree_state, text, text, confidence float8, unknown text[])
    RETURNS envyfree_state AS 'MODULE_PATHNAME', 'discrimination_add_text' LANGUAGE C IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION discrimination_remove(envyfree_state, text, text, confidence float8, unknown text[])
    RETURNS envyfree_state AS 'MODULE_PATHNAME', 'discrimination_remove_text' LANGUAGE C IMMUTABLE PARALLEL SAFE;
CREATE AGGREGATE discrimination_stats(prediction text, perturbed text, confidence float8, unknown text[]) (
    STYPE = envyfree_state, SSPACE = 40, SFUNC = discrimination_add, FINALFUNC = discrimination_stats_final,
    COMBINEFUNC = discrimination_combine, PARALLEL = SAFE,
    MSTYPE = envyfree_state, MSSPACE = 40, MSFUNC = discrimination_add,
    MINVFUNC = discrimination_remove, MFINALFUNC = discrimination_stats_final
);
COMMENT ON FUNCTION discrimination_add(envyfree_state, text, text, float8, text[]) IS 'aggregate transition function';
COMMENT ON FUNCTION discrimination_remove(envyfree_state, text, text, float8, text[])
    IS 'aggregate transition function';
COMMENT ON AGGREGATE discrimination_stats(text, text, float8, text[])
    IS 'discrimination risk with its counts, interval and bound, given the words that mean unknown';

-- From here to the last two statements, all is new.

ALTER TYPE envy_stats ADD ATTRIBUTE exact boolean CASCADE;

CREATE FUNCTION group_means(
    source text, groups text[], value text DEFAULT 'value', weight text DEFAULT NULL, within text[] DEFAULT NULL,
    reference jsonb DEFAULT NULL, min_size float8 DEFAULT 1, confidence float8 DEFAULT 0.95,
    unknown text[] DEFAULT NULL, count text DEFAULT NULL, person text DEFAULT NULL, membership boolean DEFAULT false
) RETURNS TABLE (
    attributes text[], stratum jsonb, subject jsonb, people bigint, value float8, ci_low float8, ci_high float8,
    standard_deviation float8, reference jsonb, difference float8, difference_ci_low float8,
    difference_ci_high float8, ratio float8, ratio_ci_low float8, ratio_ci_high float8,
    standardized_difference float8, standardized_ci_low float8, standardized_ci_high float8, p_value float8,
    note text, weighted_value float8
)   AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 100000 ROWS 10;
COMMENT ON FUNCTION group_means(
    text, text[], text, text, text[], jsonb, float8, float8, text[], text, text, boolean)
    IS 'the mean of an amount in each group, against a reference group';

CREATE FUNCTION adjusted_gaps(
    source text, groups text[], outcome text, controls text[], positive text DEFAULT NULL,
    threshold float8 DEFAULT NULL, categorical text[] DEFAULT NULL, linear boolean DEFAULT false,
    weight text DEFAULT NULL, within text[] DEFAULT NULL, reference jsonb DEFAULT NULL, min_size float8 DEFAULT 1,
    confidence float8 DEFAULT 0.95, unknown text[] DEFAULT NULL, count text DEFAULT NULL, person text DEFAULT NULL
) RETURNS TABLE (
    attributes text[], stratum jsonb, subject jsonb, people bigint, value float8, reference jsonb,
    raw_difference float8, difference float8, ci_low float8, ci_high float8, standard_error float8, p_value float8,
    odds_ratio float8, odds_ratio_ci_low float8, odds_ratio_ci_high float8, explained jsonb, note text
)   AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 100000 ROWS 10;
COMMENT ON FUNCTION adjusted_gaps(
    text, text[], text, text[], text, float8, text[], boolean, text, text[], jsonb, float8, float8, text[], text,
    text)
    IS 'the gap that remains once controls are allowed for, and what each control explains';

CREATE FUNCTION group_calibration(
    source text, groups text[], score text DEFAULT 'score', label text DEFAULT 'label', positive text DEFAULT NULL,
    bins integer DEFAULT 10, weight text DEFAULT NULL, within text[] DEFAULT NULL, reference jsonb DEFAULT NULL,
    min_size float8 DEFAULT 1, confidence float8 DEFAULT 0.95, unknown text[] DEFAULT NULL, count text DEFAULT NULL,
    person text DEFAULT NULL, membership boolean DEFAULT false
) RETURNS TABLE (
    attributes text[], stratum jsonb, subject jsonb, bin integer, lowest_score float8, highest_score float8,
    people bigint, mean_score float8, observed_rate float8, ci_low float8, ci_high float8, reference jsonb,
    difference float8, difference_ci_low float8, difference_ci_high float8, note text, weighted_rate float8
)   AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 100000 ROWS 50;
COMMENT ON FUNCTION group_calibration(
    text, text[], text, text, text, integer, text, text[], jsonb, float8, float8, text[], text, text, boolean)
    IS 'how often the true outcome is positive, by group and bin of a score';

CREATE FUNCTION worst_subgroups(
    source text, columns text[], prediction text DEFAULT 'prediction', label text DEFAULT NULL,
    metric text DEFAULT 'selection_rate', depth integer DEFAULT 3, top integer DEFAULT 10,
    positive text DEFAULT NULL, threshold float8 DEFAULT NULL, favorable text DEFAULT NULL,
    label_positive text DEFAULT NULL, categorical text[] DEFAULT NULL, weight text DEFAULT NULL,
    min_size float8 DEFAULT 30, confidence float8 DEFAULT 0.95, unknown text[] DEFAULT NULL,
    count text DEFAULT NULL, person text DEFAULT NULL
) RETURNS TABLE (
    subject jsonb, people bigint, value float8, ci_low float8, ci_high float8, overall float8, significant boolean
)   AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 1000000 ROWS 10;
COMMENT ON FUNCTION worst_subgroups(
    text, text[], text, text, text, integer, integer, text, float8, text, text, text[], text, float8, float8,
    text[], text, text)
    IS 'the subgroups that are treated worst, with intervals that allow for the search';

CREATE FUNCTION proxy_scan(
    source text, sensitive text[], features text[], weight text DEFAULT NULL, person text DEFAULT NULL,
    confidence float8 DEFAULT 0.95, unknown text[] DEFAULT NULL, options jsonb DEFAULT '{}'
) RETURNS TABLE (
    subject jsonb, people bigint, features text[], auc float8, ci_low float8, ci_high float8, note text
)   AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 1000000 ROWS 20;
COMMENT ON FUNCTION proxy_scan(
    text, text[], text[], text, text, float8, text[], jsonb)
    IS 'how well features tell a group from the rest, together and alone';

CREATE FUNCTION threshold_frontier(
    source text, groups text[], score text DEFAULT 'score', label text DEFAULT NULL,
    measure text DEFAULT 'demographic_parity', thresholds float8[] DEFAULT NULL, positive text DEFAULT NULL,
    favorable text DEFAULT NULL, weight text DEFAULT NULL, within text[] DEFAULT NULL, min_size float8 DEFAULT 1,
    confidence float8 DEFAULT 0.95, unknown text[] DEFAULT NULL, count text DEFAULT NULL, person text DEFAULT NULL
) RETURNS TABLE (
    attributes text[], stratum jsonb, threshold float8, selection_rate float8, accuracy float8, difference float8,
    ci_low float8, ci_high float8, ratio float8, ratio_ci_low float8, ratio_ci_high float8, lowest jsonb,
    highest jsonb, note text
)   AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 100000 ROWS 100;
COMMENT ON FUNCTION threshold_frontier(
    text, text[], text, text, text, float8[], text, text, text, text[], float8, float8, text[], text, text)
    IS 'accuracy and the gap between groups at each cutoff on a score';

CREATE FUNCTION fit_fair_classifier(
    source text, features text[], label text, groups text[], weight text DEFAULT NULL, person text DEFAULT NULL,
    options jsonb DEFAULT '{}'
) RETURNS ef_mixture AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 1000000;
COMMENT ON FUNCTION fit_fair_classifier(
    text, text[], text, text[], text, text, jsonb)
    IS 'trains the most accurate classifier found whose gap between groups is certified';

CREATE FUNCTION fit_ef_policy(
    source text, features text[], utility text DEFAULT 'utility', loss text DEFAULT 'loss', eligible text DEFAULT NULL,
    weight text DEFAULT NULL, person text DEFAULT NULL, options jsonb DEFAULT '{}'
) RETURNS ef_mixture AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 1000000;
COMMENT ON FUNCTION fit_ef_policy(text, text[], text, text, text, text, text, jsonb)
    IS 'trains a mixture for low loss and little envy, from plain columns';

CREATE FUNCTION ef_frontier(
    source text, features text[], utility text DEFAULT 'utility', loss text DEFAULT 'loss', eligible text DEFAULT NULL,
    weight text DEFAULT NULL, person text DEFAULT NULL, options jsonb DEFAULT '{}'
) RETURNS TABLE (
    loss float8, gain_over_constant float8, mean_envy float8, envy_rate float8, ci_high float8, model ef_mixture
)   AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 1000000 ROWS 8;
COMMENT ON FUNCTION ef_frontier(text, text[], text, text, text, text, text, jsonb)
    IS 'models from the cheapest to the fairest, with their held-out loss and envy';

CREATE FUNCTION ef_probabilities(model ef_mixture, features float8[], eligible boolean[]) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15;
COMMENT ON FUNCTION ef_probabilities(ef_mixture, float8[], boolean[])
    IS 'the lottery that a model gives a person, over their eligible outcomes';
CREATE FUNCTION ef_predict(model ef_mixture, features float8[], key bigint, eligible boolean[]) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_bigint' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15;
COMMENT ON FUNCTION ef_predict(ef_mixture, float8[], bigint, boolean[])
    IS 'draws an eligible outcome; a key always gets the same draw';
CREATE FUNCTION ef_predict(model ef_mixture, features float8[], key text, eligible boolean[]) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_text' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15;
COMMENT ON FUNCTION ef_predict(ef_mixture, float8[], text, boolean[])
    IS 'draws an eligible outcome; a key always gets the same draw';
CREATE FUNCTION ef_predict(model ef_mixture, features float8[], key uuid, eligible boolean[]) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_uuid' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15;
COMMENT ON FUNCTION ef_predict(ef_mixture, float8[], uuid, boolean[])
    IS 'draws an eligible outcome; a key always gets the same draw';

CREATE FUNCTION eligible_utility(utility float8[], eligible boolean[]) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION eligible_utility(float8[], boolean[])
    IS 'utilities in which a barred outcome is worth the worst eligible one';
CREATE FUNCTION envyfree_eligible_loss(loss float8[], eligible boolean[]) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION envyfree_eligible_loss(float8[], boolean[]) IS 'losses with NULL for a barred outcome, for the fits';

CREATE TYPE ef_forest;

CREATE FUNCTION ef_forest_in(cstring) RETURNS ef_forest
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_forest_out(ef_forest) RETURNS cstring
    AS 'MODULE_PATHNAME', 'ef_model_out' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_forest_recv(internal) RETURNS ef_forest
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_forest_send(ef_forest) RETURNS bytea
    AS 'MODULE_PATHNAME', 'ef_model_send' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE ef_forest (
    INPUT = ef_forest_in, OUTPUT = ef_forest_out, RECEIVE = ef_forest_recv, SEND = ef_forest_send,
    ALIGNMENT = double, STORAGE = external
);

CREATE FUNCTION ef_forest_from_jsonb(jsonb) RETURNS ef_forest
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
CREATE FUNCTION ef_forest_to_jsonb(ef_forest) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ef_model_to_jsonb' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
CREATE CAST (jsonb AS ef_forest) WITH FUNCTION ef_forest_from_jsonb(jsonb) AS ASSIGNMENT;
CREATE CAST (ef_forest AS jsonb) WITH FUNCTION ef_forest_to_jsonb(ef_forest) AS ASSIGNMENT;

CREATE FUNCTION ef_forest_eq(ef_forest, ef_forest) RETURNS boolean
    AS 'byteaeq' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_forest_ne(ef_forest, ef_forest) RETURNS boolean
    AS 'byteane' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_forest_hash(ef_forest) RETURNS integer
    AS 'hashvarlena' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE OPERATOR = (
    LEFTARG = ef_forest, RIGHTARG = ef_forest, FUNCTION = ef_forest_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES
);
CREATE OPERATOR <> (
    LEFTARG = ef_forest, RIGHTARG = ef_forest, FUNCTION = ef_forest_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel
);
CREATE OPERATOR CLASS ef_forest_ops DEFAULT FOR TYPE ef_forest USING hash
    AS OPERATOR 1 =, FUNCTION 1 ef_forest_hash(ef_forest);

COMMENT ON TYPE ef_forest IS 'decision trees: boosted, or a forest that votes';
COMMENT ON FUNCTION ef_forest_in(cstring) IS 'I/O';
COMMENT ON FUNCTION ef_forest_out(ef_forest) IS 'I/O';
COMMENT ON FUNCTION ef_forest_recv(internal) IS 'I/O';
COMMENT ON FUNCTION ef_forest_send(ef_forest) IS 'I/O';
COMMENT ON FUNCTION ef_forest_from_jsonb(jsonb) IS 'implementation of the cast from jsonb';
COMMENT ON FUNCTION ef_forest_to_jsonb(ef_forest) IS 'implementation of the cast to jsonb';
COMMENT ON FUNCTION ef_forest_eq(ef_forest, ef_forest) IS 'implementation of the = operator';
COMMENT ON FUNCTION ef_forest_ne(ef_forest, ef_forest) IS 'implementation of the <> operator';
COMMENT ON FUNCTION ef_forest_hash(ef_forest) IS 'hash';
COMMENT ON CAST (jsonb AS ef_forest) IS 'loads a model from its JSON';
COMMENT ON CAST (ef_forest AS jsonb) IS 'a model as JSON that restores it exactly';
COMMENT ON OPERATOR = (ef_forest, ef_forest) IS 'equal in every bit, names and description included';
COMMENT ON OPERATOR <> (ef_forest, ef_forest) IS 'not equal';
COMMENT ON OPERATOR CLASS ef_forest_ops USING hash IS 'lets models be grouped and joined';
COMMENT ON OPERATOR FAMILY ef_forest_ops USING hash IS 'lets models be grouped and joined';

CREATE FUNCTION ef_import(format text, model text, options jsonb DEFAULT '{}') RETURNS ef_forest
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100000;
CREATE FUNCTION ef_scores(model ef_forest, features float8[]) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
CREATE FUNCTION ef_score(model ef_forest, features float8[]) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
CREATE FUNCTION ef_predict(model ef_forest, features float8[]) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_class' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
CREATE FUNCTION ef_votes(model ef_forest, features float8[]) RETURNS integer[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
CREATE FUNCTION ef_subset(model ef_forest, members float8[]) RETURNS ef_forest
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100000;
CREATE FUNCTION ef_label(model ef_forest, outcome integer) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
CREATE FUNCTION ef_outcomes(model ef_forest) RETURNS text[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
CREATE FUNCTION ef_features(model ef_forest) RETURNS text[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
CREATE FUNCTION ef_describe(model ef_forest) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;

COMMENT ON FUNCTION ef_import(text, text, jsonb) IS 'a model that XGBoost or LightGBM saved';
COMMENT ON FUNCTION ef_scores(ef_forest, float8[]) IS 'each class''s probability, or each output';
COMMENT ON FUNCTION ef_score(ef_forest, float8[]) IS 'the probability of the second of two classes, or the only output';
COMMENT ON FUNCTION ef_predict(ef_forest, float8[]) IS 'the likeliest class';
COMMENT ON FUNCTION ef_votes(ef_forest, float8[]) IS 'each tree''s class';
COMMENT ON FUNCTION ef_subset(ef_forest, float8[]) IS 'the plain vote of some of the trees';
COMMENT ON FUNCTION ef_label(ef_forest, integer) IS 'the stored name of a class or output';
COMMENT ON FUNCTION ef_outcomes(ef_forest) IS 'the stored names of the classes or outputs';
COMMENT ON FUNCTION ef_features(ef_forest) IS 'the stored names of the features';
COMMENT ON FUNCTION ef_describe(ef_forest) IS 'the shape of a model, and where it came from';

CREATE FUNCTION fit_ef_forest(
    source text, features text[], target text, outcome text DEFAULT NULL, weight text DEFAULT NULL,
    person text DEFAULT NULL, options jsonb DEFAULT '{}'
) RETURNS ef_forest AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 100000;
COMMENT ON FUNCTION fit_ef_forest(text, text[], text, text, text, text, jsonb)
    IS 'boosted trees that predict a column, or from a log its value under every outcome';

CREATE FUNCTION ef_encode(model ef_mixture, "row" record) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 30;
CREATE FUNCTION ef_encode(model ef_neighbors, "row" record) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 30;
CREATE FUNCTION ef_encode(model ef_forest, "row" record) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 30;
CREATE FUNCTION envyfree_encode(model ef_forest, "row" record, names text[]) RETURNS float8[]
    AS 'MODULE_PATHNAME', 'ef_encode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 30;

COMMENT ON FUNCTION ef_encode(ef_mixture, record) IS 'a row as the model''s features, matched by name';
COMMENT ON FUNCTION ef_encode(ef_neighbors, record) IS 'a row as the model''s features, matched by name';
COMMENT ON FUNCTION ef_encode(ef_forest, record) IS 'a row as the model''s features, matched by name';
COMMENT ON FUNCTION envyfree_encode(ef_forest, record, text[]) IS 'ef_encode for the rows that an audit builds, whose columns have no names';

CREATE FUNCTION discrimination_audit(
    source text, model ef_forest, sensitive text[], by text[] DEFAULT NULL, domains jsonb DEFAULT NULL,
    positive text DEFAULT NULL, probability float8 DEFAULT 1, confidence float8 DEFAULT 0.95,
    unknown text[] DEFAULT NULL, threshold float8 DEFAULT NULL
) RETURNS TABLE (
    attributes text[], subject jsonb, people bigint, risk float8, ci_low float8, ci_high float8,
    worst_case_risk float8, worst_ci_low float8, worst_ci_high float8, gained float8, lost float8,
    risk_gap float8, domains jsonb
) AS 'MODULE_PATHNAME', 'discrimination_audit_forest' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 100000 ROWS 10;
COMMENT ON FUNCTION discrimination_audit(text, ef_forest, text[], text[], jsonb, text, float8, float8, text[], float8)
    IS 'the exact discrimination risk of a stored forest: by attribute, jointly and by group';

CREATE FUNCTION discrimination_cases(
    source text, model ef_forest, sensitive text[], domains jsonb DEFAULT NULL, top bigint DEFAULT NULL,
    id text DEFAULT 'id', unknown text[] DEFAULT NULL, threshold float8 DEFAULT NULL
) RETURNS TABLE (id text, change jsonb, prediction text, perturbed text)
    AS 'MODULE_PATHNAME', 'discrimination_cases_forest' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 100000 ROWS 1000;
COMMENT ON FUNCTION discrimination_cases(text, ef_forest, text[], jsonb, bigint, text, text[], float8)
    IS 'the people whose decision changes when only their sensitive attributes do';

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
