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
