/* weighted_vote. */
#include "postgres.h"

#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "ensemble/vote_row.h"
#include "pg/packed.h"
#include "pg/vector.h"

/* What stays the same from row to row, as long as the weights' bytes do. */
typedef struct Voters
{
	Oid type;
	int16 length;
	bool by_value;
	char alignment;
	int members;
	Datum weights;
	ClassReader *classes;
	uint64_t shares[MAX_MEMBERS];
} Voters;

/* False if the weights are nothing but NULLs. */
static bool
renew_shares(FunctionCallInfo fcinfo, Voters *voters, int members)
{
	Datum weights = PG_NARGS() > 1 ? packed_argument(fcinfo, 1) : 0;

	if (members == voters->members &&
	    (!weights || datumIsEqual(weights, voters->weights, false, -1)))
		return true;
	if (weights && array_is_all_null(DatumGetArrayTypeP(weights)))
		return false;
	voters->members = 0;
	if (weights)
	{
		weights_read(weights, members, voters->shares);

		size_t size = VARSIZE_ANY(DatumGetPointer(weights));
		void *copy = MemoryContextAlloc(fcinfo->flinfo->fn_mcxt, size);

		if (voters->weights)
			pfree(DatumGetPointer(voters->weights));
		voters->weights = PointerGetDatum(memcpy(copy, DatumGetPointer(weights), size));
	}
	else
		shares_from_weights(NULL, members, voters->shares);
	voters->members = members;
	return true;
}

PG_FUNCTION_INFO_V1(weighted_vote);
Datum
weighted_vote(PG_FUNCTION_ARGS)
{
	ArrayType *predictions = PG_GETARG_ARRAYTYPE_P(0);
	Voters *voters = fcinfo->flinfo->fn_extra;
	VoteRow labels;
	Vote vote;

	if (!voters)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		voters = palloc0(sizeof(Voters));
		voters->classes = class_reader_new((UnknownWords){}, PG_GET_COLLATION());
		fcinfo->flinfo->fn_extra = voters;
		MemoryContextSwitchTo(caller);
	}
	if (voters->type != ARR_ELEMTYPE(predictions))
	{
		get_typlenbyvalalign(ARR_ELEMTYPE(predictions), &voters->length, &voters->by_value,
		                     &voters->alignment);
		voters->type = ARR_ELEMTYPE(predictions);
	}

	int members = vote_row_read(&labels, &(VoteArrays){predictions}, 0, voters->classes);

	if (members == 0 || !renew_shares(fcinfo, voters, members))
		PG_RETURN_NULL();
	vote_count(labels.values, voters->shares, members, &vote);

	int member = 0;
	bool is_null;

	while (labels.values[member] != vote.winner)
		member++;

	int subscript = ARR_LBOUND(predictions)[0] + member;

	return array_get_element(PointerGetDatum(predictions), 1, &subscript, -1, voters->length,
	                         voters->by_value, voters->alignment, &is_null);
}
