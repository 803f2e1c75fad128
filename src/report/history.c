#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "core/base/hash.h"
#include "report/history.h"

void
history_execute(const char *command, int count, Oid *types, Datum *values)
{
	int status = SPI_execute_with_args(command, count, types, values, NULL, false, 0);

	if (status < 0)
		elog(ERROR, "could not keep the report: %s", SPI_result_code_string(status));
}

/* PostgreSQL locks tables in another way, so no object lock of this class is its own. */
void
history_lock(Oid schema, const char *name)
{
	LockDatabaseObject(RelationRelationId, (Oid) hash_key(name, strlen(name), schema), 0,
	                   ExclusiveLock);
}

Oid
history_open(text *name, const char *schema)
{
	RangeVar *table = makeRangeVarFromNameList(textToQualifiedNameList(name));
	Oid found = RangeVarGetRelid(table, RowExclusiveLock, true);

	if (OidIsValid(found))
		return found;

	Oid home = RangeVarGetCreationNamespace(table);

	/* Of two first runs at once, the second waits here and then finds the table. */
	history_lock(home, table->relname);
	if (!OidIsValid(RangeVarGetRelid(table, RowExclusiveLock, true)))
	{
		/* The rows of a typed table can go straight into report_html(). */
		history_execute(
		    psprintf("CREATE TABLE %s OF %s.fairness_finding",
		             quote_qualified_identifier(get_namespace_name_or_temp(home), table->relname),
		             schema),
		    0, NULL, NULL);
	}
	return RangeVarGetRelid(table, RowExclusiveLock, false);
}

bool
history_is_readable(Oid history)
{
	return pg_class_aclcheck(history, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}
