/* ef_assign(). */
#include "postgres.h"

#include "assign/assign_state.h"
#include "assign/solve.h"
#include "core/assign/outcomes.h"
#include "pg/arguments.h"
#include "pg/ids.h"
#include "pg/job.h"
#include "pg/result.h"
#include "pg/scan.h"
#include "pg/spool.h"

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
} AssignReader;

static void
read_person(TupleTableSlot *row, void *context)
{
	AssignReader *reader = context;
	FitRow person = {.options = ""};
	int entry;

	ids_add(reader->ids, row->tts_values[COLUMN_ID], row->tts_isnull[COLUMN_ID]);
	if (row->tts_isnull[COLUMN_UTILITY] || row->tts_isnull[COLUMN_LOSS] ||
	    !fit_row_read_outcomes(&person, row->tts_values[COLUMN_UTILITY],
	                           row->tts_values[COLUMN_LOSS]))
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

	char *utility = column_as_vector(argument_column(fcinfo, 4, "utility", source));
	char *loss = column_as_vector(argument_column(fcinfo, 5, "loss", source));
	char *query =
	    psprintf("SELECT %s, %s, %s FROM %s", reader->ids->sql, utility, loss, source->sql);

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
		losses[entry] = expected_value(problem->agents[rank].loss, lottery, outcomes);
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

PG_FUNCTION_INFO_V1(ef_assign);
Datum
ef_assign(PG_FUNCTION_ARGS)
{
	double tolerance = check_tolerance(argument_float(fcinfo, 1, "tolerance"));
	bool deterministic = DatumGetBool(argument_required(fcinfo, 2, "deterministic"));
	ResultBuilder result;
	AssignReader reader;

	result_begin_set(&result, fcinfo);

	Job job = job_begin();

	read_people(fcinfo, &reader);

	AssignProblem problem = assign_state_problem(reader.state, tolerance);

	if (problem.count > 0)
		return_allocations(&result, &reader, &problem,
		                   deterministic ? assign_outcomes(&problem) : solve_lotteries(&problem));
	spool_end(&reader.spooled_rows);
	job_end(&job);
	return (Datum) 0;
}
