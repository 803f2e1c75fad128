
CREATE TYPE fairness_finding AS (
    report text, run_at timestamptz, measure text, subject jsonb, people bigint, skipped bigint,
    value float8, ci_low float8, ci_high float8, min_allowed float8, max_allowed float8,
    status text, detail jsonb
);

CREATE FUNCTION fairness_report(source text, spec jsonb) RETURNS SETOF fairness_finding
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 100000 ROWS 100;

CREATE PROCEDURE run_fairness_report(
    source text, spec jsonb, history text DEFAULT 'fairness_history', raise_on text DEFAULT 'fail')
    AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION report_collect(envyfree_state, fairness_finding) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
CREATE FUNCTION report_combine(envyfree_state, envyfree_state) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
CREATE FUNCTION report_html_final(envyfree_state) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000;
CREATE FUNCTION report_markdown_final(envyfree_state) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000;

CREATE AGGREGATE report_html(fairness_finding) (
    SFUNC = report_collect, STYPE = envyfree_state, SSPACE = 65536, COMBINEFUNC = report_combine,
    FINALFUNC = report_html_final, PARALLEL = SAFE
);
CREATE AGGREGATE report_markdown(fairness_finding) (
    SFUNC = report_collect, STYPE = envyfree_state, SSPACE = 65536, COMBINEFUNC = report_combine,
    FINALFUNC = report_markdown_final, PARALLEL = SAFE
);

COMMENT ON TYPE fairness_finding IS 'one measurement of a fairness report, with its limit and status';
COMMENT ON FUNCTION fairness_report(text, jsonb)
    IS 'envy, discrimination risk and group fairness of a source, judged against the limits in a spec';
COMMENT ON PROCEDURE run_fairness_report(text, jsonb, text, text)
    IS 'appends a fairness report to a history table, commits, and raises an error if it failed';
COMMENT ON FUNCTION report_collect(envyfree_state, fairness_finding)
    IS 'transition function of report_html and report_markdown';
COMMENT ON FUNCTION report_combine(envyfree_state, envyfree_state)
    IS 'combine function of report_html and report_markdown';
COMMENT ON FUNCTION report_html_final(envyfree_state) IS 'final function of report_html';
COMMENT ON FUNCTION report_markdown_final(envyfree_state) IS 'final function of report_markdown';
COMMENT ON AGGREGATE report_html(fairness_finding) IS
    'findings of one run or of a history, as a self-contained HTML page';
COMMENT ON AGGREGATE report_markdown(fairness_finding) IS
    'findings of one run or of a history, as Markdown for a chat message or a ticket';
