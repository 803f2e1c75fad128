#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/varlena.h"

#include "pg/packed.h"
#include "reading/class_reader.h"
#include "reading/reading.h"

/* Predictions have few spellings, and short ones. Any others are parsed each time. */
#define MAX_REMEMBERED 2000
#define MAX_REMEMBERED_BYTES 200

typedef struct CallReader
{
	ClassReader *reader;
	Datum unknown; /* the argument's bytes, or 0 */
} CallReader;

ClassReader *
class_reader_new(UnknownWords unknown, Oid collation)
{
	ClassReader *reader = palloc(sizeof(ClassReader));
	bool is_loose = OidIsValid(collation) && !get_collation_isdeterministic(collation);

	*reader = (ClassReader){CurrentMemoryContext, unknown, is_loose ? collation : InvalidOid,
	                        dictionary_new()};
	return reader;
}

ClassReader *
class_reader_of_call(FunctionCallInfo fcinfo, int unknown)
{
	Datum given =
	    unknown < PG_NARGS() && !PG_ARGISNULL(unknown) ? packed_argument(fcinfo, unknown) : 0;
	CallReader *call = fcinfo->flinfo->fn_extra;

	if (likely(call) && (given && call->unknown ? datumIsEqual(given, call->unknown, false, -1)
	                                            : given == call->unknown))
		return call->reader;

	/* The words can differ from one group of rows to the next. */
	fcinfo->flinfo->fn_extra = NULL;
	if (call)
		MemoryContextDelete(call->reader->memory);

	MemoryContext caller = MemoryContextSwitchTo(
	    AllocSetContextCreate(fcinfo->flinfo->fn_mcxt, "envyfree classes", ALLOCSET_SMALL_SIZES));

	call = palloc(sizeof(CallReader));
	*call = (CallReader){class_reader_new(argument_unknown(fcinfo, unknown), PG_GET_COLLATION()),
	                     given ? datumCopy(given, false, -1) : 0};
	fcinfo->flinfo->fn_extra = call;
	MemoryContextSwitchTo(caller);
	return call->reader;
}

/* Gives a new spelling the key of an earlier one that the collation holds equal. */
static void
join_by_collation(const ClassReader *reader, ClassName *name)
{
	ListCell *cell;

	foreach (cell, reader->names)
	{
		const ClassName *other = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (other && (strcmp(other->folded, name->folded) == 0 ||
		              varstr_cmp(other->text, (int) strlen(other->text), name->text,
		                         (int) strlen(name->text), reader->loose_collation) == 0))
		{
			name->key = other->key;
			name->key_hash = other->key_hash;
			return;
		}
	}
}

static pg_noinline const ClassName *
parse_class(ClassReader *reader, const char *bytes, int length)
{
	bool is_kept = length <= MAX_REMEMBERED_BYTES && list_length(reader->names) < MAX_REMEMBERED;
	MemoryContext caller = MemoryContextSwitchTo(is_kept ? reader->memory : CurrentMemoryContext);
	const char *spelling = pnstrdup(bytes, length);
	ClassName *name = NULL;

	if (is_unknown_class(&reader->unknown, spelling))
		check_unknown_class(spelling, "the predictions");
	else
	{
		name = palloc(sizeof(ClassName));
		*name = class_name_of(spelling);
		if (OidIsValid(reader->loose_collation))
			join_by_collation(reader, name);
	}
	if (is_kept)
	{
		dictionary_add(&reader->spellings, bytes, length);
		reader->names = lappend(reader->names, name);
	}
	MemoryContextSwitchTo(caller);
	return name;
}

const ClassName *
class_read(ClassReader *reader, Datum value)
{
	const text *spelling = DatumGetTextPP(value);
	int length = VARSIZE_ANY_EXHDR(spelling);
	int number = dictionary_find(&reader->spellings, VARDATA_ANY(spelling), length);

	return likely(number >= 0) ? list_nth(reader->names, number)
	                           : parse_class(reader, VARDATA_ANY(spelling), length);
}
