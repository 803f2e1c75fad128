/* perturb(): another value of a sensitive attribute, drawn by a key. */
#include "postgres.h"

#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "core/base/hash.h"
#include "core/base/work.h"
#include "pg/arguments.h"
#include "pg/hints.h"
#include "pg/packed.h"
#include "pg/text.h"
#include "reading/categories.h"

/* Keeps these draws apart from those of ef_predict() for the same key. */
#define PERTURB_SEED UINT64_C(0x7065727475726221)

/* The last domain's values, for as long as its bytes stay the same. */
typedef struct Domain
{
	MemoryContext memory;
	Datum array;
	SourceColumn column;
	Categories *values;
	int count;
	int *drawn;  /* the position in `values` of each place in the order of the draw */
	int *places; /* its inverse */
	bool has_warned;
} Domain;

static Categories *
distinct_values(Domain *domain, ArrayType *array)
{
	Categories *values = categories_new(NULL, &domain->column, READ_AS_GROUPS, 0);
	const TypeCacheEntry *type = values->type.entry;
	Datum *elements;
	bool *nulls;
	int length;

	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
		        errmsg("domain must have one dimension, but has %d", ARR_NDIM(array)));
	deconstruct_array(array, ARR_ELEMTYPE(array), type->typlen, type->typbyval, type->typalign,
	                  &elements, &nulls, &length);
	for (int i = 0; i < length; i++)
		if (!nulls[i])
			categories_list(values, elements[i]);
	categories_finish(values);
	if (list_length(values->sorted) < 2)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("domain must have two or more distinct values, but has %d",
		               list_length(values->sorted)),
		        errhint("List all the values of the attribute, as in ARRAY['F', 'M']."));
	return values;
}

static int
compare_spellings(const void *a, const void *b, void *spellings)
{
	work_check_interrupts();
	return strcmp(((char **) spellings)[*(const int *) a], ((char **) spellings)[*(const int *) b]);
}

/* Text goes by its bytes in UTF-8, so that a restore with another collation changes no draw. */
static void
order_for_drawing(Domain *domain, const Categories *categories)
{
	List *values = categories->sorted;
	int count = domain->count = list_length(values);

	domain->drawn = palloc(count * sizeof(int));
	domain->places = palloc(count * sizeof(int));
	for (int i = 0; i < count; i++)
		domain->drawn[i] = i;
	if (!categories->type.is_ordered)
	{
		const char **spellings = palloc(count * sizeof(char *));

		for (int i = 0; i < count; i++)
		{
			const char *spelling = category_name(list_nth(values, i));

			work_check_interrupts();
			spellings[i] = text_in_utf8(spelling, &(int){(int) strlen(spelling)});
		}
		qsort_arg(domain->drawn, count, sizeof(int), compare_spellings, spellings);
	}
	for (int i = 0; i < count; i++)
		domain->places[domain->drawn[i]] = i;
}

static Domain *
read_domain(FunctionCallInfo fcinfo)
{
	FmgrInfo *function = fcinfo->flinfo;
	Datum array = packed_argument(fcinfo, 1);
	Domain *domain = function->fn_extra;

	if (!domain)
	{
		domain = MemoryContextAllocZero(function->fn_mcxt, sizeof(Domain));
		domain->memory =
		    AllocSetContextCreate(function->fn_mcxt, "envyfree domain", ALLOCSET_DEFAULT_SIZES);
		function->fn_extra = domain;
	}
	if (domain->values && datumIsEqual(array, domain->array, false, -1))
		return domain;
	domain->values = NULL;
	MemoryContextReset(domain->memory);

	MemoryContext caller = MemoryContextSwitchTo(domain->memory);

	domain->array = datumCopy(array, false, -1);

	ArrayType *elements = DatumGetArrayTypeP(domain->array);

	domain->column = (SourceColumn){.type = getBaseType(ARR_ELEMTYPE(elements)),
	                                .collation = PG_GET_COLLATION()};

	Categories *values = distinct_values(domain, elements);

	order_for_drawing(domain, values);
	domain->values = values;
	MemoryContextSwitchTo(caller);
	return domain;
}

/* A model that knows only the column's spellings would meet values that it has never seen. */
static void
warn_if_unlisted(Domain *domain, Datum value, const Category *own)
{
	if (own &&
	    (!domain->values->type.is_string || categories_spelling(domain->values, value, false)))
		return;

	const char *shown = quoted_name(value_text(&domain->values->type, value));

	domain->has_warned = true;
	ereport(
	    NOTICE,
	    own ? errmsg("perturb takes %s for %s, and returns the domain's spellings", shown,
	                 quoted_name(category_name(own)))
	        : errmsg("perturb's domain does not have %s, so any of its values may be drawn", shown),
	    errhint("List the values as the column stores them."));
}

static Datum
perturb(FunctionCallInfo fcinfo, const char *key, size_t key_length)
{
	Domain *domain = read_domain(fcinfo);
	List *values = domain->values->sorted;
	double probability = check_range(PG_GETARG_FLOAT8(3), "probability", 0, 1);
	const text *salt = PG_GETARG_TEXT_PP(4);
	int salt_length = VARSIZE_ANY_EXHDR(salt);
	const char *salt_utf8 = text_in_utf8(VARDATA_ANY(salt), &salt_length);
	uint64 draw = hash_key(key, key_length, hash_key(salt_utf8, salt_length, PERTURB_SEED));

	if (hash_to_unit(draw) >= probability)
		return PG_GETARG_DATUM(0);

	bool is_unknown;
	const Category *own = categories_match(domain->values, PG_GETARG_DATUM(0), &is_unknown);
	int other = (int) (hash_mix(draw) % (domain->count - (own != NULL)));

	/* It stays unknown, as a NULL does. */
	if (is_unknown)
		return PG_GETARG_DATUM(0);
	if (!domain->has_warned)
		warn_if_unlisted(domain, PG_GETARG_DATUM(0), own);
	other += own && other >= domain->places[own->position];
	return value_copy(&domain->values->type,
	                  ((Category *) list_nth(values, domain->drawn[other]))->spellings->value);
}

PG_FUNCTION_INFO_V1(perturb_by_text);
Datum
perturb_by_text(PG_FUNCTION_ARGS)
{
	const text *key = PG_GETARG_TEXT_PP(2);
	int length = VARSIZE_ANY_EXHDR(key);
	const char *utf8 = text_in_utf8(VARDATA_ANY(key), &length);

	return perturb(fcinfo, utf8, length);
}

PG_FUNCTION_INFO_V1(perturb_by_integer);
Datum
perturb_by_integer(PG_FUNCTION_ARGS)
{
	char digits[MAXINT8LEN + 1];

	return perturb(fcinfo, digits, pg_lltoa(PG_GETARG_INT64(2), digits));
}
