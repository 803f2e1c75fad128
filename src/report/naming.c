#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "optimizer/optimizer.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/base/hash.h"
#include "pg/text.h"
#include "report/history.h"
#include "report/naming.h"

/* Whose runs a history has under a name. */
typedef enum Owner
{
	OWNER_NONE,    /* there are none */
	OWNER_UNKNOWN, /* none says what its source was, as in version 0.1.0 */
	OWNER_THIS,
	OWNER_OTHER
} Owner;

static char *
qualified_name(Oid relation)
{
	return quote_qualified_identifier(get_namespace_name_or_temp(get_rel_namespace(relation)),
	                                  get_rel_name(relation));
}

uint64
hash_text(const char *text, uint64 seed)
{
	int length = (int) strlen(text);
	const char *utf8 = text_in_utf8(text, &length);

	return hash_key(utf8, length, seed);
}

/* Layout does not count. The tables do: with another search path the same text reads others. */
static uint32
fingerprint(const Source *source)
{
	char *words = palloc0(strlen(source->select) + 1);
	int length = 0;
	List *relations;
	List *functions;
	bool has_row_security;
	ListCell *cell;

	for (const char *at = source->select; *at; at++)
		if (!scanner_isspace(*at))
			words[length++] = *at;
		else if (length > 0 && at[1] && !scanner_isspace(at[1]))
			words[length++] = ' ';

	uint64 hash = hash_text(words, 0);

	extract_query_dependencies((Node *) source->query, &relations, &functions, &has_row_security);
	foreach (cell, relations)
		if (get_rel_name(lfirst_oid(cell)))
			hash = hash_text(qualified_name(lfirst_oid(cell)), hash);
	return (uint32) hash;
}

const char *
source_identity(const Source *source)
{
	return OidIsValid(source->relation) ? qualified_name(source->relation)
	                                    : psprintf("query %08x", fingerprint(source));
}

/* The table that is called by the source's bare name by default, or InvalidOid. */
static Oid
namesake_in_public(const Source *source)
{
	if (!OidIsValid(source->relation))
		return InvalidOid;
	return get_relname_relid(get_rel_name(source->relation), get_namespace_oid("public", true));
}

const char *
default_report_name(const Source *source)
{
	if (OidIsValid(source->relation) && namesake_in_public(source) == source->relation)
		return source->alias;
	return source_identity(source);
}

static Owner
owner_of(const char *name, const char *identity, Oid history)
{
	const char *query = psprintf(
	    "SELECT pg_catalog.count(*), pg_catalog.count(source), "
	    "pg_catalog.count(*) FILTER (WHERE source OPERATOR(pg_catalog.<>) $2) "
	    "FROM (SELECT detail::pg_catalog.jsonb OPERATOR(pg_catalog.->>) 'source' AS source "
	    "FROM %s WHERE report OPERATOR(pg_catalog.=) $1) AS findings",
	    qualified_name(history));
	Owner owner = OWNER_NONE;
	bool is_null;

	history_execute(query, 2, (Oid[]){TEXTOID, TEXTOID},
	                (Datum[]){CStringGetTextDatum(name), CStringGetTextDatum(identity)});

	/* Each count is of some of the rows in the one before it. */
	for (int column = 1; column <= OWNER_OTHER; column++)
		owner += DatumGetInt64(SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, column,
		                                     &is_null)) > 0;
	return owner;
}

/*
 * Runs of version 0.1.0 are under the source's bare name, and do not say which source that was.
 * The first source to come takes them over, so that their trend goes on. But a table in public
 * has the first claim to its name: a role that cannot read the history will use it regardless.
 */
const char *
report_name_in_history(const Source *source, Oid history)
{
	const char *identity = source_identity(source);

	if (!history_is_readable(history))
		return default_report_name(source);
	if (owner_of(identity, identity, history) != OWNER_NONE)
		return identity;

	Owner owner = owner_of(source->alias, identity, history);
	Oid namesake = namesake_in_public(source);

	if (owner == OWNER_UNKNOWN && OidIsValid(namesake) && namesake != source->relation)
		owner = OWNER_OTHER;
	if (owner == OWNER_UNKNOWN)
	{
		history_lock(get_rel_namespace(history), get_rel_name(history));
		owner = owner_of(source->alias, identity, history);
	}
	if (owner == OWNER_OTHER)
	{
		ereport(
		    NOTICE,
		    errmsg("this report is new, and is kept as \"%s\", since \"%s\" is of another source",
		           identity, source->alias),
		    errhint("To continue a report with another source, give its name in the spec."));
		return identity;
	}
	return owner == OWNER_NONE ? default_report_name(source) : source->alias;
}
