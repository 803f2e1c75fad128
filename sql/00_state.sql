\echo Use "CREATE EXTENSION envyfree" to load this file. \quit

-- One real SQL type for all aggregate states: Citus cannot ship `internal`.
CREATE TYPE envyfree_state;

CREATE FUNCTION envyfree_state_in(cstring) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION envyfree_state_out(envyfree_state) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION envyfree_state_recv(internal) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION envyfree_state_send(envyfree_state) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE envyfree_state (
    INPUT = envyfree_state_in, OUTPUT = envyfree_state_out,
    RECEIVE = envyfree_state_recv, SEND = envyfree_state_send,
    ALIGNMENT = double, STORAGE = extended
);

COMMENT ON TYPE envyfree_state IS 'the working state of an envyfree aggregate; not for storage';
COMMENT ON FUNCTION envyfree_state_in(cstring) IS 'I/O';
COMMENT ON FUNCTION envyfree_state_out(envyfree_state) IS 'I/O';
COMMENT ON FUNCTION envyfree_state_recv(internal) IS 'I/O';
COMMENT ON FUNCTION envyfree_state_send(envyfree_state) IS 'I/O';
