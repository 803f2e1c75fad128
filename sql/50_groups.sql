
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
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 100000 ROWS 100;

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
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 100000 ROWS 18;

COMMENT ON FUNCTION group_fairness(
    text, text[], text, text, text, float8, boolean, boolean, text, text[], jsonb, float8, float8, text[],
    text, text, text, text, boolean)
    IS 'selection and error rates of each group, with intervals and a test against a reference group';
COMMENT ON FUNCTION fairness_gaps(
    text, text[], text, text, text, float8, boolean, boolean, text, text[], float8, float8, text[],
    text, text, text, text, boolean)
    IS 'demographic parity, equalized odds and other gaps between the highest and the lowest group';
