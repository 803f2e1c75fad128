#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "utils/float.h"
#include "utils/lsyscache.h"

#include "core/base/work.h"
#include "core/envy/person.h"
#include "envy/population_reader.h"
#include "envy/row.h"
#include "pg/compat.h"
#include "pg/eligible.h"
#include "pg/scan.h"
#include "pg/settings.h"

/* Of envyfree.max_memory. The rest is for the spools, and the samples that would replace it all. */
#define EXACT_SHARE 0.6

/* What envy between groups needs besides. */
#define GROUP_BYTES_PER_PERSON 2.0
#define GROUP_BYTES_PER_LOTTERY 48.0

/* The query's columns; the groups' follow. */
enum
{
	COLUMN_ID, /* or the period */
	COLUMN_UTILITY,
	COLUMN_ALLOCATION,
	COLUMN_ELIGIBLE,
	COLUMN_GROUPS
};

struct PopulationReader
{
	Population *population;
	MemoryContext memory;
	Grouping *grouping;      /* or NULL */
	EnvyGroup *combinations; /* only their counts */
	bool outcomes_are_floats;
	double tolerance;
	int *outcome_lotteries; /* for single outcomes: each one's number in the table, plus 1 */
};

static void
begin_table(PopulationReader *reader, int outcomes)
{
	MemoryContext row_memory = MemoryContextSwitchTo(reader->memory);

	reader->population->outcomes = outcomes;
	reader->population->table = lottery_table_new(outcomes);
	reader->outcome_lotteries = WORK_ALLOC(int, outcomes);
	MemoryContextSwitchTo(row_memory);
}

static int
add_lottery(Population *population, const double *lottery)
{
	population->table = lottery_table_with_room(population->table);
	return lottery_table_add(population->table, lottery, 1);
}

static double *
certainty_of(int outcome, int outcomes)
{
	double *lottery = palloc0(outcomes * sizeof(double));

	lottery[outcome] = 1;
	return lottery;
}

static int
add_outcome(PopulationReader *reader, int outcome)
{
	Population *population = reader->population;
	int *known = &reader->outcome_lotteries[outcome];

	if (*known)
		lottery_table_entry(population->table, *known - 1)->holders++;
	else
		*known = add_lottery(population, certainty_of(outcome, population->outcomes)) + 1;
	return *known - 1;
}

/* A CSV with gaps often loads its integers as floats. */
static int64
whole_number(double value)
{
	if (value != rint(value) || !FLOAT8_FITS_IN_INT64(value))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("allocation is %s, which is not the number of an outcome",
		               float8out_internal(value)),
		        errhint("Pass an outcome's number, or an array with a probability for each."));
	return (int64) value;
}

static void
add_tag(Population *population, const PersonTag *tag)
{
	text *id = population->ids && !population->ids->are_integers ? DatumGetTextPP(tag->id) : NULL;
	size_t id_size = id ? VARSIZE_ANY(id) : 0;
	PersonTag *kept = spool_append(&population->tags, sizeof(PersonTag) + MAXALIGN(id_size));

	*kept = *tag;
	if (id)
		memcpy(kept + 1, id, id_size);
}

static int
add_to_group(PopulationReader *reader, const TupleTableSlot *row, bool is_skipped)
{
	int combination = grouping_add(reader->grouping, row->tts_values + COLUMN_GROUPS,
	                               row->tts_isnull + COLUMN_GROUPS, 1);

	if (combination == MAX_ENVY_GROUPS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("groups has more than %d combinations of values", MAX_ENVY_GROUPS),
		        errhint("Use fewer columns, or band a number with width_bucket()."));
	reader->combinations[combination].people += !is_skipped;
	reader->combinations[combination].skipped += is_skipped;
	return combination;
}

static void
finish_groups(const PopulationReader *reader)
{
	Population *population = reader->population;

	grouping_finish(reader->grouping);

	List *groups = grouping_sorted(reader->grouping, &population->group_of);

	population->group_count = list_length(groups);
	population->groups = WORK_ALLOC(EnvyGroup, population->group_count);
	for (int i = 0; i < population->group_count; i++)
		population->groups[i] = (EnvyGroup){i, .values = list_nth(groups, i)};
	for (int i = 0; i < grouping_count(reader->grouping); i++)
	{
		EnvyGroup *group = &population->groups[population->group_of[i]];

		group->people += reader->combinations[i].people;
		group->skipped += reader->combinations[i].skipped;
	}
}

/* False for a row to skip. `lottery` is not read for single outcomes. */
static inline bool
read_vectors(const PopulationReader *reader, const TupleTableSlot *row, Vector *utility,
             Vector *lottery)
{
	Datum allocation = row->tts_values[COLUMN_ALLOCATION];

	if (row->tts_isnull[COLUMN_UTILITY] || row->tts_isnull[COLUMN_ALLOCATION])
		return false;
	if (reader->population->has_lotteries)
		return vectors_read(utility, row->tts_values[COLUMN_UTILITY], "utility", lottery,
		                    allocation, "allocation");
	if (reader->outcomes_are_floats && isnan(DatumGetFloat8(allocation)))
		return false;
	return vector_read(utility, row->tts_values[COLUMN_UTILITY], "utility");
}

static inline bool
can_count(const PopulationReader *reader)
{
	const Population *population = reader->population;
	const LotteryTable *table = population->table;
	double people = (double) population->people;
	double bytes = (double) lottery_table_size(
	                   table->outcomes, table->capacity * (lottery_table_is_full(table) ? 2 : 1)) +
	               walk_memory(table->outcomes, table->count);

	if (reader->grouping)
		bytes += GROUP_BYTES_PER_PERSON * people + GROUP_BYTES_PER_LOTTERY * table->count;
	return people * table->count <= max_comparisons && bytes <= EXACT_SHARE * max_memory_bytes();
}

/* Gives the people so far to the samples, and frees what held them. */
static pg_noinline void
turn_to_samples(const PopulationReader *reader)
{
	Population *population = reader->population;
	MemoryContext caller = MemoryContextSwitchTo(reader->memory);
	LotteryDealer dealer = {population->table};
	Walk walk = {};

	population->samples = samples_begin(population->outcomes);
	population_rewind(population);
	while (population_next_people(population, &walk))
		for (int64 i = 0; i < walk.people; i++)
		{
			const PersonTag *tag = population_next_tag(population);

			work_check_interrupts();
			samples_add(population->samples, tag ? tag->combination : -1,
			            walk.persons + i * person_size(population->outcomes),
			            tag ? lottery_table_entry(population->table, tag->lottery)->probabilities
			                : deal_lottery(&dealer));
		}
	population_end(population);
	spool_begin(&population->persons);
	spool_begin(&population->tags);
	work_free(population->table);
	population->table = NULL;
	MemoryContextSwitchTo(caller);
}

static inline void
check_could_envy(const PopulationReader *reader, const double *person, int outcomes)
{
	if (likely(reader->population->could_envy))
		return;

	Range reach = person_reach(person, outcomes);

	reader->population->could_envy =
	    reach.high - reach.low > envy_threshold(reader->tolerance, person_slack(person, outcomes));
}

/* `lottery` is NULL for a single outcome. */
static void
sample_person(const PopulationReader *reader, int combination, const Vector *utility,
              Expectation own, const double *lottery, int outcome)
{
	double person[MAX_OUTCOMES + 1];

	person_fill(person, utility->values, own, utility->length);
	check_could_envy(reader, person, utility->length);
	samples_add(reader->population->samples, combination, person,
	            lottery ? lottery : certainty_of(outcome, utility->length));
}

/* `lottery` is NULL for a single outcome. */
static bool
breaks_eligibility(Datum array, const double *lottery, int outcome, int outcomes)
{
	const bool *eligible = eligible_read(array, outcomes, "utility has");

	for (int y = 0; y < outcomes && eligible; y++)
		if (!eligible[y] && (lottery ? lottery[y] > 0 : y == outcome))
			return true;
	return false;
}

void
population_read_row(TupleTableSlot *row, void *context)
{
	PopulationReader *reader = context;
	Population *population = reader->population;
	Datum allocation = row->tts_values[COLUMN_ALLOCATION];
	PersonTag tag = {.id = row->tts_values[COLUMN_ID]};
	Vector utility;
	Vector lottery = {}; /* stays empty for a single outcome */
	Expectation own;
	int outcome = 0;

	if (population->ids)
		ids_add(population->ids, tag.id, row->tts_isnull[COLUMN_ID]);
	if (!read_vectors(reader, row, &utility, &lottery))
	{
		population->skipped++;
		if (reader->grouping)
			add_to_group(reader, row, true);
		return;
	}
	check_utility(&utility, population->outcomes);
	if (population->people++ == 0)
		begin_table(reader, utility.length);
	if (population->has_lotteries)
		own = check_lottery(&lottery, &utility);
	else
	{
		outcome =
		    read_outcome(reader->outcomes_are_floats ? whole_number(DatumGetFloat8(allocation))
		                                             : DatumGetInt64(allocation),
		                 utility.length);
		own = (Expectation){utility.values[outcome], fabs(utility.values[outcome])};
	}
	if (!row->tts_isnull[COLUMN_ELIGIBLE])
		population->barred += breaks_eligibility(row->tts_values[COLUMN_ELIGIBLE], lottery.values,
		                                         outcome, utility.length);
	tag.combination = reader->grouping ? add_to_group(reader, row, false) : -1;
	if (population->samples)
	{
		sample_person(reader, tag.combination, &utility, own, lottery.values, outcome);
		return;
	}

	double *person =
	    spool_append(&population->persons, person_size(utility.length) * sizeof(double));

	tag.lottery = population->has_lotteries ? add_lottery(population, lottery.values)
	                                        : add_outcome(reader, outcome);
	tag.own_utility = own.utility;
	person_fill(person, utility.values, own, utility.length);
	population->table->has_lopsided_person |= person_is_lopsided(person, utility.length);
	check_could_envy(reader, person, utility.length);
	if (population->ids || reader->grouping)
		add_tag(population, &tag);
	if (population->ids)
		check_comparisons(population->people, population->table->count);
	else if (unlikely(!can_count(reader)))
		turn_to_samples(reader);
}

static char *
allocation_sql(const EnvyColumns *columns)
{
	const SourceColumn *column = columns->allocation;

	if (type_is_array(column->type))
		return column_as_vector(column);
	if (type_is_integer(column->type))
		return psprintf("%s::pg_catalog.int8", column->sql);
	return column_as_float(reading_numbers(columns->reading, column,
	                                       "an outcome's number or an array of probabilities"));
}

char *
population_query(const Source *source, const EnvyColumns *columns, const char *first)
{
	StringInfoData query;
	ListCell *cell;

	initStringInfo(&query);
	appendStringInfo(&query, "SELECT %s, %s", first, column_as_vector(columns->utility));
	appendStringInfo(&query, ", %s, %s", allocation_sql(columns),
	                 columns->eligible ? eligible_sql(columns->eligible) : "NULL");
	foreach (cell, columns->groups)
		appendStringInfo(&query, ", %s", ((SourceColumn *) lfirst(cell))->sql);
	appendStringInfo(&query, " FROM %s", source->sql);
	return query.data;
}

PopulationReader *
population_begin_reading(const EnvyColumns *columns)
{
	Population *population = palloc0(sizeof(Population));
	PopulationReader *reader = palloc(sizeof(PopulationReader));

	*reader = (PopulationReader){
	    .population = population, .memory = CurrentMemoryContext, .tolerance = columns->tolerance};
	population->has_lotteries = type_is_array(columns->allocation->type);
	reader->outcomes_are_floats = !type_is_integer(columns->allocation->type);
	spool_begin(&population->persons);
	spool_begin(&population->tags);
	if (columns->id)
		population->ids = ids_begin(columns->id);
	if (columns->groups)
	{
		reader->grouping = grouping_new(columns->reading, columns->groups);
		reader->combinations = WORK_ALLOC(EnvyGroup, MAX_ENVY_GROUPS);
	}
	return reader;
}

Population *
population_end_reading(const PopulationReader *reader)
{
	if (reader->population->ids)
		ids_finish(reader->population->ids);
	if (reader->grouping)
		finish_groups(reader);
	if (reader->population->samples)
		reader->population->sampled = reservoir_people(reader->population->samples->everyone);
	return reader->population;
}

Population *
population_read(const Source *source, const EnvyColumns *columns)
{
	PopulationReader *reader = population_begin_reading(columns);

	source_scan(source, &(SourceScan){.query = population_query(
	                                      source, columns,
	                                      columns->id ? reader->population->ids->sql : "NULL"),
	                                  .handle_row = population_read_row,
	                                  .context = reader,
	                                  .first_column_is_id = columns->id != NULL});
	return population_end_reading(reader);
}
