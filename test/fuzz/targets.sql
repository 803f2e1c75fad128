-- Each target may raise any error but an internal one or a failed assertion.
CREATE FUNCTION fuzz(regproc, text) RETURNS integer AS '$libdir/envyfree' LANGUAGE C;
CREATE FUNCTION receive(bytea, anyelement) RETURNS anyelement AS '$libdir/envyfree' LANGUAGE C;

-- What was accepted survives each round trip, and can be scored and described.
CREATE FUNCTION check_forms(model anyelement, sent bytea) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    copy model%TYPE;
BEGIN
    BEGIN
        copy := model::text;
        ASSERT copy = model, 'the text form changes the model';
        copy := model::jsonb;
        ASSERT copy = model, 'the jsonb form changes the model';
        ASSERT receive(sent, model) = model, 'the binary form changes the model';
    EXCEPTION WHEN OTHERS THEN
        ASSERT false, 'the model''s own output is refused: ' || SQLERRM;
    END;
    PERFORM ef_outcomes(model), ef_features(model);
END $$;

CREATE FUNCTION check_model(model anyelement, sent bytea) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    features float8[];
    x float8;
BEGIN
    PERFORM check_forms(model, sent);
    FOREACH x IN ARRAY '{0,-1.5,1e300}'::float8[] LOOP
        features := array_fill(x, ARRAY[(ef_describe(model) ->> 'features')::integer]);
        ASSERT (SELECT abs(sum(p) - 1) < 1e-9 AND min(p) >= 0 FROM unnest(ef_probabilities(model, features)) p),
            'the probabilities are no lottery';
        ASSERT (ef_probabilities(model, features))[ef_predict(model, features, x::text)] > 0,
            'an impossible outcome is drawn';
    END LOOP;
    RETURN length(ef_label(model, ef_predict(model, features)));
END $$;

-- The first byte picks the type and the form.
CREATE FUNCTION models(input bytea) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    body bytea := substr(input, 2);
    mixture ef_mixture;
    neighbors ef_neighbors;
BEGIN
    CASE get_byte(input, 0) % 6
        WHEN 0 THEN mixture := convert_from(body, 'UTF8');
        WHEN 1 THEN mixture := convert_from(body, 'UTF8')::jsonb;
        WHEN 2 THEN mixture := receive(body, mixture);
        WHEN 3 THEN neighbors := convert_from(body, 'UTF8');
        WHEN 4 THEN neighbors := convert_from(body, 'UTF8')::jsonb;
        WHEN 5 THEN neighbors := receive(body, neighbors);
    END CASE;
    IF mixture IS NOT NULL THEN
        PERFORM ef_components(mixture), check_model(mixture, ef_mixture_send(mixture));
    ELSE
        PERFORM check_model(neighbors, ef_neighbors_send(neighbors)),
            ef_neighbor_distance(neighbors, array_fill(1, ARRAY[(ef_describe(neighbors) ->> 'features')::integer]));
    END IF;
    RETURN 0;
END $$;

-- The first byte picks the form.
CREATE FUNCTION forests(input bytea) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    body bytea := substr(input, 2);
    model ef_forest;
    features float8[];
    scores float8[];
    x float8;
BEGIN
    CASE get_byte(input, 0) % 6
        WHEN 0 THEN model := convert_from(body, 'UTF8');
        WHEN 1 THEN model := convert_from(body, 'UTF8')::jsonb;
        WHEN 2 THEN model := receive(body, model);
        WHEN 3 THEN model := ef_import('xgboost', convert_from(body, 'UTF8'));
        WHEN 4 THEN model := ef_import('lightgbm', convert_from(body, 'UTF8'));
        WHEN 5 THEN model := ef_import('lightgbm', (TABLE lightgbm), convert_from(body, 'UTF8')::jsonb);
    END CASE;
    PERFORM check_forms(model, ef_forest_send(model));
    FOREACH x IN ARRAY '{0,NULL,1,-2,1e300}'::float8[] LOOP
        features := array_fill(x, ARRAY[(ef_describe(model) ->> 'features')::integer]);
        SET LOCAL envyfree.kernel = portable;
        scores := ef_scores(model, features);
        SET LOCAL envyfree.kernel = auto;
        ASSERT scores = ef_scores(model, features) AND 'NaN' <> ALL (scores), 'the kernels disagree';
    END LOOP;
    PERFORM ef_encode(model, r) FROM (SELECT 1 AS score, 2 AS income, 'm' AS sex, 'owns' AS housing) r;
    RETURN cardinality(ef_votes(ef_subset(model, '{1}'), features));
END $$;

-- A state starts with its kind's tag. fuzz.py lists the queries that suit each tag.
CREATE TABLE state_queries (tag bytea, number integer, query text);

-- The first byte picks the query.
CREATE FUNCTION states(input bytea) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    state envyfree_state := receive(substr(input, 2), NULL::envyfree_state);
    queries text[] := ARRAY(SELECT query FROM state_queries WHERE tag = substr(input, 2, 4) ORDER BY number);
BEGIN
    ASSERT cardinality(queries) > 0, 'no aggregate makes this kind of state';
    EXECUTE queries[1 + get_byte(input, 0) % cardinality(queries)] USING state;
    RETURN 0;
END $$;

-- The first byte picks the model type and the number of people.
CREATE FUNCTION options(input bytea) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    options jsonb := convert_from(substr(input, 2), 'UTF8')::jsonb;
    last integer := CASE WHEN get_byte(input, 0) = 254 THEN 300 ELSE 1 + get_byte(input, 0) / 2 % 12 END;
BEGIN
    IF get_byte(input, 0) % 2 = 0 THEN
        PERFORM check_model(m, ef_mixture_send(m))
        FROM (SELECT fit_ef_mixture(features, utility, loss, options) m FROM crowd WHERE id <= last) fit;
    ELSE
        PERFORM check_model(m, ef_neighbors_send(m))
        FROM (SELECT fit_ef_neighbors(features, utility, loss, options) m FROM crowd WHERE id <= last) fit;
    END IF;
    RETURN 0;
END $$;

-- The first byte says whether the rest is a spec or an array of findings.
CREATE FUNCTION reports(input bytea) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    document jsonb := convert_from(substr(input, 2), 'UTF8')::jsonb;
    found fairness_finding[];
    page text;
    markdown text;
BEGIN
    IF get_byte(input, 0) % 2 = 0 THEN
        found := ARRAY(SELECT fairness_report('people', document));
    ELSE
        found := ARRAY(SELECT jsonb_populate_recordset(NULL::fairness_finding, document));
    END IF;
    SELECT report_html(f), report_markdown(f) INTO page, markdown FROM unnest(found) f;
    ASSERT strpos(page, '<x>') = 0 OR page IS NULL, 'text became markup';
    BEGIN
        PERFORM convert_from(textsend(page || markdown), 'UTF8');
    EXCEPTION WHEN character_not_in_repertoire THEN
        ASSERT false, 'a character is cut in two';
    END;
    RETURN 0;
END $$;
