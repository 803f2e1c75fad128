/* prune_ensemble. */
#include "postgres.h"

#include "access/transam.h"
#include "utils/float.h"
#include "utils/lsyscache.h"

#include "core/base/hash.h"
#include "core/ensemble/prune.h"
#include "ensemble/coding.h"
#include "pg/arguments.h"
#include "pg/job.h"
#include "pg/result.h"
#include "pg/scan.h"
#include "pg/vector.h"
#include "reading/prediction.h"

/* How often a row has been seen, by the hash of its content. */
typedef struct Copies
{
	uint64 row;
	uint32 count;
	char status;
} Copies;

#define SH_PREFIX copies
#define SH_ELEMENT_TYPE Copies
#define SH_KEY_TYPE uint64
#define SH_KEY row
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

typedef struct PruneInput
{
	MemoryContext memory;
	uint64 seed;
	double holdout_share;
	copies_hash *copies;
	ClassReader *classes;
	Coding coding;
	VoteBitsets searched;
	VoteBitsets held_out;
	int64 skipped;
} PruneInput;

/* Copies of a row are drawn one by one, so the split is random but the same in any row order. */
static bool
is_held_out(PruneInput *input, const uint16_t *ranks, int count)
{
	uint64 row = hash_key((const char *) ranks, count * sizeof(uint16_t), hash_mix(input->seed));
	bool found;
	Copies *copies = copies_insert(input->copies, row, &found);

	copies->count = found ? copies->count + 1 : 0;
	return hash_to_unit(hash_mix(row + copies->count)) < input->holdout_share;
}

static void
add_row(TupleTableSlot *row, void *context)
{
	PruneInput *input = context;
	VoteRow labels;
	uint16_t ranks[MAX_ROW_LABELS];
	int classes;
	int members = 0;

	if (!row->tts_isnull[0] && !row->tts_isnull[1] && !row->tts_isnull[2])
		members = vote_row_read(&labels,
		                        &(VoteArrays){DatumGetArrayTypeP(row->tts_values[0]),
		                                      DatumGetArrayTypeP(row->tts_values[1]),
		                                      DatumGetArrayTypeP(row->tts_values[2])},
		                        input->searched.members, input->classes);
	if (members == 0)
	{
		input->skipped++;
		return;
	}
	input->held_out.members = input->searched.members = members;
	labels_rank(labels.values, labels.count, ranks, &classes);

	MemoryContext row_memory = MemoryContextSwitchTo(input->memory);
	VoteBitsets *bitsets =
	    is_held_out(input, ranks, labels.count) ? &input->held_out : &input->searched;

	coding_add(&input->coding, &labels, ranks, bitsets->members);
	vote_bitsets_add(bitsets, ranks, classes);
	MemoryContextSwitchTo(row_memory);
}

/* Whether predictions of this type, the column's or its elements', are text. */
static bool
is_text_type(const SourceColumn *column, Oid type, const char *expected)
{
	type = OidIsValid(type) ? prediction_type(type) : InvalidOid;
	if (!OidIsValid(type))
		reject_column_type(column, expected);
	return type == TEXTOID;
}

static bool
has_text_votes(const SourceColumn *column)
{
	return is_text_type(column, get_element_type(column->type),
	                    "an array of booleans, whole numbers or text");
}

/* An array of an enum goes through its text: a cast could run a function of the type's owner. */
static const char *
votes_sql(const SourceColumn *column, bool as_text)
{
	if (!as_text)
		return column->sql;
	return psprintf("%s::pg_catalog.text[]",
	                column->type < FirstNormalObjectId ? column->sql : column_as_text(column));
}

static void
read_votes(FunctionCallInfo fcinfo, const Source *source, Reading *reading, PruneInput *input)
{
	const SourceColumn *predictions = argument_column(fcinfo, 2, "predictions", source);
	const SourceColumn *perturbed = argument_column(fcinfo, 3, "perturbed", source);
	const SourceColumn *label = argument_column(fcinfo, 4, "label", source);

	/* Text can hold any class, and is where codes for unknown are found. */
	bool as_text = reading->unknown.has_numbers;

	as_text |= has_text_votes(predictions);
	as_text |= has_text_votes(perturbed);
	as_text |= is_text_type(label, label->type, PREDICTION_TYPES);

	char *query = psprintf("SELECT %s, %s, CASE WHEN %s IS NOT NULL THEN ARRAY[%s] END FROM %s",
	                       votes_sql(predictions, as_text), votes_sql(perturbed, as_text),
	                       label->sql, as_text ? column_as_text(label) : label->sql, source->sql);

	input->classes = class_reader_new(reading->unknown, predictions->collation);
	input->coding = coding_new(reading, predictions, label, as_text);
	input->copies = copies_create(input->memory, BLOCK_ROWS, NULL);
	source_scan(source, &(SourceScan){.query = query, .handle_row = add_row, .context = input});
	copies_destroy(input->copies);
	coding_check(&input->coding);
}

static void
add_rates(ResultBuilder *result, SubsetScore score, int64 rows)
{
	result_add_float(result, rows > 0 ? (double) score.errors / (double) rows : NAN);
	result_add_float(result, rows > 0 ? (double) score.changes / (double) rows : NAN);
}

static void
return_front(ResultBuilder *result, const VoteBitsets *searched, const VoteBitsets *held_out,
             int64 max_members)
{
	int members = searched->members;
	Front front = prune_search(searched, max_members > 0 ? Min(max_members, members) : members);

	for (int i = 0; i < front.count; i++)
	{
		const Subset *subset = &front.points[i].subset;
		ArrayType *weights = vector_new_array(members);

		for (int member = 0; member < members; member++)
			((double *) ARR_DATA_PTR(weights))[member] =
			    subset_has(subset, member) / (double) subset->size;
		result_add_pointer(result, weights);
		result_add_integer(result, subset->size);
		add_rates(result, front.points[i].score, searched->rows);
		add_rates(result, prune_score(held_out, subset), held_out->rows);
		result_end_row(result);
	}
}

static double
check_holdout(double share)
{
	if (!(share >= 0 && share < 1))
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg("holdout must be 0 or more and below 1, but is %s", float8out_internal(share)),
		    errhint("It is the share of the rows that the search does not see."));
	return share;
}

PG_FUNCTION_INFO_V1(prune_ensemble);
Datum
prune_ensemble(PG_FUNCTION_ARGS)
{
	ResultBuilder result;

	result_begin_set(&result, fcinfo);

	Job job = job_begin();
	Source *source = source_open(argument_text(fcinfo, 0, "source"));
	int64 max_members = argument_optional_count(fcinfo, 1, "max_members");
	Reading *reading = reading_begin(fcinfo, 7);
	PruneInput input = {.memory = job.memory};

	input.seed = DatumGetInt64(argument_required(fcinfo, 5, "seed"));
	input.holdout_share = check_holdout(argument_float(fcinfo, 6, "holdout"));
	read_votes(fcinfo, source, reading, &input);
	reading_notify(reading);
	notice_skipped(input.skipped);

	/* A handful of rows may all have been held out. */
	if (input.searched.rows > 0)
		return_front(&result, &input.searched, &input.held_out, max_members);
	else if (input.held_out.rows > 0)
		return_front(&result, &input.held_out, &input.searched, max_members);
	job_end(&job);
	return (Datum) 0;
}
