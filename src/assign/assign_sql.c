/* ef_assign(). */
#include "postgres.h"

#include "assign/assign_state.h"
#include "assign/solve.h"
#include "core/assign/outcomes.h"
#include "model/model.h"
#include "pg/arguments.h"
#include "pg/eligible.h"
#include "pg/ids.h"
#include "pg/job.h"
#include "pg/result.h"
#include "pg/scan.h"
#include "pg/spool.h"
#include "reading/reading.h"
#include "train/shares.h"

#define ARG_ELIGIBLE 6
#define ARG_OPTIONS 7

#define SHARE_SLACK 1e-7

enum
{
	COLUMN_ID,
	COLUMN_UTILITY,
	COLUMN_LOSS
};

/* A row of the source, kept until its allocation is known. */
typedef struct SpooledRow
{
	int32 entry;
	int32 size;
	char id[FLEXIBLE_ARRAY_MEMBER]; /* a text value */
} SpooledRow;

typedef struct AssignReader
{
	AssignState *state;
	Ids *ids;
	Spool spooled_rows;
	bool has_eligible;
} AssignReader;

/* False for a row to skip. With eligibility, a NULL loss stands for a barred outcome. */
static bool
read_outcomes(const AssignReader *reader, const TupleTableSlot *row, FitRow *person)
{
	if (row->tts_isnull[COLUMN_UTILITY] || row->tts_isnull[COLUMN_LOSS])
		return false;
	if (!reader->has_eligible)
		return fit_row_read_outcomes(person, row->tts_values[COLUMN_UTILITY],
		                             row->tts_values[COLUMN_LOSS]);
	vector_read(&person->utility, row->tts_values[COLUMN_UTILITY], "utility");
	vector_read_with_gaps(&person->loss, row->tts_values[COLUMN_LOSS], "loss");

	double *loss = palloc(person->loss.length * sizeof(double));

	for (int k = 0; k < person->loss.length; k++)
		loss[k] = isnan(person->loss.values[k]) ? INFINITY : person->loss.values[k];
	person->loss.values = loss;
	return true;
}

static void
read_person(TupleTableSlot *row, void *context)
{
	AssignReader *reader = context;
	FitRow person = {.options = ""};
	int entry;

	ids_add(reader->ids, row->tts_values[COLUMN_ID], row->tts_isnull[COLUMN_ID]);
	if (!read_outcomes(reader, row, &person))
	{
		reader->state->skipped++;
		return;
	}

	AssignState *state = assign_state_add(reader->state, &person, &entry);

	/* A state that has grown is in the row's memory. */
	if (state != reader->state)
		reader->state =
		    memcpy(work_resize(reader->state, VARSIZE(state), 1), state, VARSIZE(state));

	text *id = ids_to_text(reader->ids, row->tts_values[COLUMN_ID]);
	int32 size = MAXALIGN(sizeof(SpooledRow) + VARSIZE(id));
	SpooledRow *spooled = spool_append(&reader->spooled_rows, size);

	*spooled = (SpooledRow){entry, size};
	memcpy(spooled->id, id, VARSIZE(id));
}

static void
read_people(FunctionCallInfo fcinfo, AssignReader *reader)
{
	Source *source = source_open(argument_text(fcinfo, 0, "source"));

	reader->state = assign_state_new("");
	reader->ids = ids_begin(argument_column(fcinfo, 3, "id", source));
	spool_begin(&reader->spooled_rows);

	SourceColumn *eligible = argument_optional_column(fcinfo, ARG_ELIGIBLE, "eligible", source);
	const char *schema = reading_begin(fcinfo, NO_ARGUMENT)->schema;
	char *utility = column_as_vector(
	    eligible_utility_column(argument_column(fcinfo, 4, "utility", source), eligible, schema));
	char *loss = column_as_vector(
	    eligible_loss_column(argument_column(fcinfo, 5, "loss", source), eligible, schema));
	char *query =
	    psprintf("SELECT %s, %s, %s FROM %s", reader->ids->sql, utility, loss, source->sql);

	reader->has_eligible = eligible != NULL;
	source_scan(source, &(SourceScan){.query = query,
	                                  .handle_row = read_person,
	                                  .context = reader,
	                                  .first_column_is_id = true});
	ids_finish(reader->ids);
	notice_skipped(reader->state->skipped);
}

static void
return_allocations(ResultBuilder *result, AssignReader *reader, const AssignProblem *problem,
                   const double *lotteries)
{
	int outcomes = problem->outcomes;
	ArrayType **allocations = WORK_ALLOC(ArrayType *, problem->count);
	double *losses = WORK_ALLOC(double, problem->count);

	for (int rank = 0; rank < problem->count; rank++)
	{
		const double *lottery = lotteries + (size_t) rank * outcomes;
		int64 entry = assign_state_entry(reader->state, rank)->ranked;

		allocations[entry] = vector_to_array(lottery, outcomes);
		losses[entry] = expected_loss(&problem->agents[rank], lottery, outcomes);
	}
	spool_rewind(&reader->spooled_rows);
	for (const SpooledRow *spooled; (spooled = spool_peek(&reader->spooled_rows));
	     spool_skip(&reader->spooled_rows, spooled->size))
	{
		result_add_pointer(result, spooled->id);
		result_add_pointer(result, allocations[spooled->entry]);
		result_add_float(result, losses[spooled->entry]);
		result_end_row(result);
	}
}

static double *
allocate(AssignProblem *problem, bool deterministic, const Options *options)
{
	List *names = options_names(options, "outcomes");
	double shares[MAX_BOUNDED_OUTCOMES];

	model_check_names(&(ModelDetails){names}, problem->outcomes, 0);
	problem->shares = shares_read(options, problem->outcomes, names);
	if (problem->shares && deterministic)
		ereport(
		    ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		    errmsg("ef_assign can bound shares only for lotteries"),
		    errhint("Leave deterministic out, or train a deterministic model with fit_ef_policy."));

	double *lotteries = deterministic ? assign_outcomes(problem) : solve_lotteries(problem);

	if (problem->shares)
	{
		assign_shares(problem, lotteries, shares);
		shares_check(problem->shares, shares, SHARE_SLACK, names);
	}
	return lotteries;
}

PG_FUNCTION_INFO_V1(ef_assign);
Datum
ef_assign(PG_FUNCTION_ARGS)
{
	double tolerance = check_tolerance(argument_float(fcinfo, 1, "tolerance"));
	bool deterministic = DatumGetBool(argument_required(fcinfo, 2, "deterministic"));
	Jsonb *given = PG_NARGS() > ARG_OPTIONS
	                   ? DatumGetJsonbP(argument_required(fcinfo, ARG_OPTIONS, "options"))
	                   : fit_parse_options("{}");
	Options options =
	    options_open(&given->root, "options", (const char *[]){SHARE_KEYS, "outcomes", NULL});
	ResultBuilder result;
	AssignReader reader;

	result_begin_set(&result, fcinfo);

	Job job = job_begin();

	read_people(fcinfo, &reader);

	AssignProblem problem = assign_state_problem(reader.state, tolerance);

	if (problem.count > 0)
		return_allocations(&result, &reader, &problem, allocate(&problem, deterministic, &options));
	spool_end(&reader.spooled_rows);
	job_end(&job);
	return (Datum) 0;
}
