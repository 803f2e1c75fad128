#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"

#include "core/base/work.h"
#include "pg/compat.h"
#include "pg/ids.h"
#include "pg/settings.h"

#define ID_HINT                                                                                    \
	"Each row is one person. Name a unique column with id => '...', or add row_number()."

Ids *
ids_begin(const SourceColumn *column)
{
	Ids *ids = palloc0(sizeof(Ids));

	ids->column = column;
	ids->are_integers = type_is_integer(column->type);
	if (ids->are_integers)
	{
		ids->sql = psprintf("%s::pg_catalog.int8", column->sql);
		ids->sort = tuplesort_begin_datum(INT8OID, Int8LessOperator, InvalidOid, false,
		                                  spill_memory_kb(), NULL, TUPLESORT_NONE);
	}
	else
	{
		ids->sql = column_as_text(column);
		ids->sort = tuplesort_begin_datum(TEXTOID, TextLessOperator, C_COLLATION_OID, false,
		                                  spill_memory_kb(), NULL, TUPLESORT_NONE);
	}
	return ids;
}

void
ids_add(Ids *ids, Datum id, bool is_null)
{
	ids->count++;
	if (is_null)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
		        errmsg("id column \"%s\" is NULL in row %lld of the source", ids->column->name,
		               (long long) ids->count),
		        errhint(ID_HINT));
	tuplesort_putdatum(ids->sort, id, false);
}

void
ids_finish(Ids *ids)
{
	Datum previous = 0;
	Datum id;
	bool is_null;

	tuplesort_performsort(ids->sort);
	for (bool first = true; tuplesort_next_datum(ids->sort, &id, &is_null); first = false)
	{
		work_check_interrupts();
		if (!first && ids_compare(ids, id, previous) == 0)
			ereport(ERROR, errcode(ERRCODE_UNIQUE_VIOLATION),
			        errmsg("id %s appears more than once in column \"%s\"",
			               text_to_cstring(ids_to_text(ids, id)), ids->column->name),
			        errhint(ID_HINT));
		if (!first)
			ids_free(ids, previous);
		previous = id;
	}
	tuplesort_end(ids->sort);
	ids->sort = NULL;
}

int
ids_compare(const Ids *ids, Datum a, Datum b)
{
	if (ids->are_integers)
		return (DatumGetInt64(a) > DatumGetInt64(b)) - (DatumGetInt64(a) < DatumGetInt64(b));
	return DatumGetInt32(DirectFunctionCall2Coll(bttextcmp, C_COLLATION_OID, a, b));
}

Datum
ids_copy(const Ids *ids, Datum id)
{
	return ids->are_integers ? id : datumCopy(id, false, -1);
}

void
ids_free(const Ids *ids, Datum copy)
{
	if (!ids->are_integers)
		pfree(DatumGetPointer(copy));
}

text *
ids_to_text(const Ids *ids, Datum id)
{
	char digits[MAXINT8LEN + 1];

	if (!ids->are_integers)
		return DatumGetTextPCopy(id);
	return cstring_to_text_with_len(digits, pg_lltoa(DatumGetInt64(id), digits));
}
