/* ef_encode, for every model type. */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "core/base/limits.h"
#include "model/argument.h"
#include "model/encoder.h"
#include "pg/arguments.h"
#include "pg/vector.h"

#define MAX_KEPT_ENCODERS 200

/* Our own queries name the columns of an anonymous row in this argument. */
#define ARG_NAMES 2

/* For one row type, and for all models with one seal or, without a seal, the same details. */
typedef struct KeptEncoder
{
	uint64 row_type;
	size_t key_size;
	void *key;
	TupleDesc columns;
	Encoder *encoder;
	Datum *values;
	bool *nulls;
	MemoryContext memory;
} KeptEncoder;

static TupleDesc
row_columns(FunctionCallInfo fcinfo, HeapTupleHeader row)
{
	TupleDesc columns =
	    lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(row), HeapTupleHeaderGetTypMod(row));
	List *names = PG_NARGS() > ARG_NAMES ? argument_names(fcinfo, ARG_NAMES, "names", true) : NIL;

	for (int i = 0; i < Min(list_length(names), columns->natts); i++)
		namestrcpy(&TupleDescAttr(columns, i)->attname, list_nth(names, i));
	return columns;
}

/* Until it is complete its memory is the caller's, which an error frees. */
static KeptEncoder *
add_encoder(FunctionCallInfo fcinfo, const Model *model, HeapTupleHeader row, KeptEncoder wanted)
{
	List **kept = (List **) model_call_extra(fcinfo);
	MemoryContext caller = MemoryContextSwitchTo(
	    AllocSetContextCreate(CurrentMemoryContext, "envyfree encoder", ALLOCSET_DEFAULT_SIZES));
	KeptEncoder *entry = palloc(sizeof(KeptEncoder));

	*entry = wanted;
	entry->key = memcpy(palloc(wanted.key_size), wanted.key, wanted.key_size);
	entry->columns = row_columns(fcinfo, row);
	entry->encoder = encoder_new(model, entry->columns);
	entry->values = palloc(entry->columns->natts * sizeof(Datum));
	entry->nulls = palloc(entry->columns->natts * sizeof(bool));
	entry->memory = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
	if (list_length(*kept) == MAX_KEPT_ENCODERS)
	{
		MemoryContextDelete(((KeptEncoder *) llast(*kept))->memory);
		*kept = list_delete_last(*kept);
	}
	*kept = lappend(*kept, entry);
	MemoryContextSetParent(entry->memory, fcinfo->flinfo->fn_mcxt);
	MemoryContextSwitchTo(caller);
	return entry;
}

static KeptEncoder *
find_encoder(FunctionCallInfo fcinfo, const Model *model, HeapTupleHeader row)
{
	KeptEncoder wanted = {
	    assign_record_type_identifier(HeapTupleHeaderGetTypeId(row), HeapTupleHeaderGetTypMod(row)),
	    model_is_sealed(model) ? sizeof(ModelSeal) : VARSIZE(model_details(model)),
	    model_is_sealed(model) ? (void *) model_seal(model) : (void *) model_details(model)};
	ListCell *cell;

	foreach (cell, (List *) *model_call_extra(fcinfo))
	{
		KeptEncoder *entry = lfirst(cell);

		if (entry->row_type == wanted.row_type && entry->key_size == wanted.key_size &&
		    memcmp(entry->key, wanted.key, wanted.key_size) == 0)
			return entry;
	}
	return add_encoder(fcinfo, model, row, wanted);
}

PG_FUNCTION_INFO_V1(ef_encode);
Datum
ef_encode(PG_FUNCTION_ARGS)
{
	HeapTupleHeader row = PG_GETARG_HEAPTUPLEHEADER(1);
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(row), .t_data = row};
	const Model *model = model_argument_cached(fcinfo);
	int count = model->features;
	KeptEncoder *kept = find_encoder(fcinfo, model, row);
	double features[MAX_FEATURES];

	heap_deform_tuple(&tuple, kept->columns, kept->values, kept->nulls);
	encoder_encode(kept->encoder, kept->values, kept->nulls, features);
	PG_RETURN_POINTER(vector_to_array_with_gaps(features, count));
}
