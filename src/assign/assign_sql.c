#include "postgres.h"

#include "assign/roster.h"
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
typedef struct Ticket
{
	int32 entry;
	int32 size;
	char id[FLEXIBLE_ARRAY_MEMBER]; /* a text value */
} Ticket;

typedef struct Reader
{
	Roster *roster;
	Ids *ids;
	Spool tickets;
} Reader;

static void
read_person(TupleTableSlot *row, void *context)
{
	Reader *reader = context;
	int entry;

	ids_add(reader->ids, row->tts_values[COLUMN_ID], row->tts_isnull[COLUMN_ID]);
	if (row->tts_isnull[COLUMN_UTILITY] || row->tts_isnull[COLUMN_LOSS])
	{
		reader->roster->skipped++;
		return;
	}

	Roster *roster = roster_add(reader->roster, NULL, row->tts_values[COLUMN_UTILITY],
	                            row->tts_values[COLUMN_LOSS], &entry);

	/* A roster that has grown is in the row's memory. */
	if (roster != reader->roster)
		reader->roster =
		    memcpy(work_resize(reader->roster, VARSIZE(roster), 1), roster, VARSIZE(roster));

	text *id = ids_to_text(reader->ids, row->tts_values[COLUMN_ID]);
	int32 size = MAXALIGN(sizeof(Ticket) + VARSIZE(id));
	Ticket *ticket = spool_append(&reader->tickets, size);

	*ticket = (Ticket){entry, size};
	memcpy(ticket->id, id, VARSIZE(id));
}

static SourceColumn *
named_column(FunctionCallInfo fcinfo, const Source *source, int position, const char *argument)
{
	return source_column(source, argument_text(fcinfo, position, argument), argument);
}

static void
read_people(FunctionCallInfo fcinfo, Reader *reader)
{
	Source *source = source_open(argument_text(fcinfo, 0, "source"));

	reader->roster = roster_new("");
	reader->ids = ids_begin(named_column(fcinfo, source, 3, "id"));
	spool_begin(&reader->tickets);

	char *utility = column_as_vector(named_column(fcinfo, source, 4, "utility"));
	char *loss = column_as_vector(named_column(fcinfo, source, 5, "loss"));
	char *query =
	    psprintf("SELECT %s, %s, %s FROM %s", reader->ids->sql, utility, loss, source->sql);

	source_scan(source, &(SourceScan){.query = query,
	                                  .handle_row = read_person,
	                                  .context = reader,
	                                  .first_column_is_id = true});
	ids_finish(reader->ids);
	notice_skipped(reader->roster->skipped);
}

static void
return_allocations(ResultBuilder *result, Reader *reader, const AssignProblem *problem,
                   const double *lotteries)
{
	int outcomes = problem->outcomes;
	ArrayType **allocations = WORK_ALLOC(ArrayType *, problem->count);
	double *losses = WORK_ALLOC(double, problem->count);

	for (int rank = 0; rank < problem->count; rank++)
	{
		const double *lottery = lotteries + (size_t) rank * outcomes;
		int64 entry = roster_entry(reader->roster, rank)->ranked;

		allocations[entry] = vector_to_array(lottery, outcomes);
		losses[entry] = expected_value(problem->claimants[rank].loss, lottery, outcomes);
	}
	spool_rewind(&reader->tickets);
	for (const Ticket *ticket; (ticket = spool_peek(&reader->tickets));
	     spool_skip(&reader->tickets, ticket->size))
	{
		result_add_pointer(result, ticket->id);
		result_add_pointer(result, allocations[ticket->entry]);
		result_add_float(result, losses[ticket->entry]);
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
	Reader reader;

	result_begin_set(&result, fcinfo);

	Job job = job_begin();

	read_people(fcinfo, &reader);

	AssignProblem problem = roster_problem(reader.roster, tolerance);

	if (problem.count > 0)
		return_allocations(&result, &reader, &problem,
		                   deterministic ? assign_outcomes(&problem) : assign_lotteries(&problem));
	spool_end(&reader.tickets);
	job_end(&job);
	return (Datum) 0;
}
