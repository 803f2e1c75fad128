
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
