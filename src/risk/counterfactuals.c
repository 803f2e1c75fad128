#include "postgres.h"

#include "utils/array.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "core/base/work.h"
#include "pg/rescan.h"
#include "pg/scan.h"
#include "reading/prediction.h"
#include "risk/counterfactual_query.h"
#include "risk/counterfactuals.h"

#define ANSWERS_BETWEEN_PROGRESS 20000

typedef struct CounterfactualRun
{
	const ValueCombinations *combinations;
	const CounterfactualScan *scan;
	const CounterfactualQuery *query;
	TypeCacheEntry *answer_type;
	ClassReader *classes;
	ScoreSigns signs;
	Counterfactuals person;
	uint32 respelt_axes;      /* on which the person's value is tried in another spelling */
	int same_slots[MAX_AXES]; /* and its slot there */
	int64 rows;
	int64 skipped;
	int64 next_progress;
} CounterfactualRun;

void
counterfactuals_check_model(const Expression *model, List *sensitive)
{
	ListCell *cell;

	foreach (cell, sensitive)
		if (expression_reads(model, lfirst(cell)))
			return;
	ereport(
	    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	    errmsg("model uses none of the sensitive columns, so the audit would test nothing"),
	    errdetail("A stored prediction, or a lookup by id, cannot react to a changed attribute."),
	    errhint("Pass the expression that computes the decision, or compare stored predictions "
	            "with discrimination_stats()."));
}

static void
place_person(CounterfactualRun *run, const Datum *values, const bool *nulls)
{
	const ValueCombinations *combinations = run->combinations;
	uint32 respelt = 0;
	int own = 0;

	for (int axis = 0; axis < combinations->axis_count; axis++)
	{
		const SensitiveAttribute *attribute = combinations->axes[axis];
		Placement placement = attribute_place(attribute, values[axis], nulls[axis]);

		if (unlikely(placement.slot == NO_SLOT))
			reject_changed_source();
		own += placement.slot * attribute->stride;
		run->same_slots[axis] = placement.same_slot;
		respelt |= (uint32) (placement.same_slot != NO_SLOT) << axis;
	}
	run->person.own = own;
	run->person.outside_axes = combinations->outside_axes[own] & ~respelt;
	run->respelt_axes = respelt;
}

/* Turns an answer into a decision, and returns whether it is NULL or unknown. */
static pg_attribute_always_inline bool
read_decision(CounterfactualRun *run, Oid type, Datum answer, bool is_null, Decision *decision)
{
	if (unlikely(is_null) || !decision_read(decision, type, answer, run->classes, "model"))
		return true;
	if (type == TEXTOID)
		score_signs_add(&run->signs, decision->name, 1);
	return false;
}

static pg_attribute_always_inline bool
differ(Oid type, Decision a, bool a_is_null, Decision b, bool b_is_null)
{
	return unlikely(a_is_null | b_is_null) ? a_is_null != b_is_null : decisions_differ(type, a, b);
}

[[noreturn]] static void
reject_two_answers(const Expression *model)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("model gave two different answers for the same row"),
	        equal(model->as_stored, model->recomputed)
	            ? 0
	            : errdetail("It reads a generated column, which may not match its formula there."),
	        errhint("Make its draws repeatable, as ef_predict(model, features, key) does."));
}

/* `answer` is the model's for the row as it is. */
static pg_attribute_always_inline void
list_changes(CounterfactualRun *run, Oid type, Datum answer, bool answer_is_null)
{
	const ValueCombinations *combinations = run->combinations;
	Counterfactuals *person = &run->person;
	const uint32 *outside_axes = combinations->outside_axes;
	const Datum *answers = person->answers;
	Decision *restrict decisions = person->decisions;
	bool *restrict nulls = person->nulls;
	int *restrict changes = person->changes;
	Decision own = {};
	bool own_is_null = read_decision(run, type, answer, answer_is_null, &own);
	/* The extra slot leaves a value as it is, which is a combination only for those who are in it.
	 */
	uint32 inside = ~outside_axes[person->own];
	int total = combinations->count;
	int count = 0;

	for (int i = 0; i < total; i++)
	{
		if (outside_axes[i] & inside)
			continue;

		Decision decision = {};
		bool is_null = read_decision(run, type, answers[i], nulls[i], &decision);

		if (unlikely(is_null))
			nulls[i] = true;
		decisions[i] = decision;
		changes[count] = i;
		count += differ(type, own, own_is_null, decision, is_null);
	}
	if (differ(type, own, own_is_null, decisions[person->own], nulls[person->own]))
		reject_two_answers(combinations->model);
	person->change_count = count;
}

/* Another spelling of the person's own value is no change of it. */
static void
drop_respellings(CounterfactualRun *run)
{
	Counterfactuals *person = &run->person;
	int kept = 0;

	for (int i = 0; i < person->change_count; i++)
	{
		const uint8 *slots = combinations_slots(run->combinations, person->changes[i]);
		bool is_respelling = false;

		for (int axis = 0; axis < run->combinations->axis_count; axis++)
			is_respelling |= slots[axis] == run->same_slots[axis];
		if (!is_respelling)
			person->changes[kept++] = person->changes[i];
	}
	person->change_count = kept;
}

/* A constant type gives the commonest models a loop without a switch in it. */
static void
find_changes(CounterfactualRun *run, Datum answer, bool is_null)
{
	Oid type = run->combinations->model->type;

	if (type == BOOLOID)
		list_changes(run, BOOLOID, answer, is_null);
	else if (type == INT4OID)
		list_changes(run, INT4OID, answer, is_null);
	else
		list_changes(run, type, answer, is_null);
	if (unlikely(run->respelt_axes))
		drop_respellings(run);
}

static void
read_answers(CounterfactualRun *run, const Datum *values, const bool *nulls)
{
	const TypeCacheEntry *type = run->answer_type;
	const int *answer_of = run->query->answer_of;
	Counterfactuals *person = &run->person;
	int count = run->combinations->count;

	if (run->query->answers_in_array)
	{
		deconstruct_array(DatumGetArrayTypeP(values[0]), type->type_id, type->typlen,
		                  type->typbyval, type->typalign, &person->answers, &person->nulls, &count);
		return;
	}
	for (int combination = 0; combination < count; combination++)
	{
		person->answers[combination] = values[answer_of[combination]];
		person->nulls[combination] = nulls[answer_of[combination]];
	}
}

static void
try_row(TupleTableSlot *row, void *context)
{
	CounterfactualRun *run = context;
	const ValueCombinations *combinations = run->combinations;
	Counterfactuals *person = &run->person;
	Datum *values = row->tts_values + list_length(run->scan->columns);
	bool *nulls = row->tts_isnull + list_length(run->scan->columns);
	int as_it_is = combinations->axis_count;

	person->row = row;
	place_person(run, values, nulls);
	read_answers(run, values + as_it_is + 1, nulls + as_it_is + 1);
	find_changes(run, values[as_it_is], nulls[as_it_is]);
	person->is_skipped = person->nulls[person->own] && person->change_count == 0;
	run->skipped += person->is_skipped;
	run->scan->handle(person, run->scan->context);

	if (++run->rows > run->next_progress)
	{
		run->next_progress = run->rows + ANSWERS_BETWEEN_PROGRESS / combinations->count;
		work_progress("trying values", (double) run->rows, (double) combinations->rows);
	}
}

int64
counterfactuals_run(ValueCombinations *combinations, const CounterfactualScan *scan)
{
	CounterfactualRun run = {
	    .combinations = combinations,
	    .scan = scan,
	    .query = counterfactual_query_build(combinations, scan->columns),
	    .answer_type = lookup_type_cache(combinations->model->type, 0),
	    .classes = class_reader_new(combinations->reading->unknown, combinations->model->collation),
	    .person = {.decisions = WORK_ALLOC(Decision, combinations->count),
	               .answers = WORK_ALLOC(Datum, combinations->count),
	               .nulls = WORK_ALLOC(bool, combinations->count),
	               .changes = WORK_ALLOC(int, combinations->count)}};
	int settings_level = NewGUCNestLevel();

	/* Compiling hundreds of copies of the model would take seconds, and cannot be cancelled. */
	set_config_option("jit", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	source_scan(combinations->source,
	            &(SourceScan){.query = run.query->sql,
	                          .parameters = run.query->parameters,
	                          .handle_row = try_row,
	                          .context = &run,
	                          .first_column_is_id = scan->first_column_is_id});
	AtEOXact_GUC(true, settings_level);
	score_signs_check(&run.signs, "model");
	combinations->rows = run.rows;
	return run.skipped;
}

void
counterfactuals_check_answered(const ValueCombinations *combinations, int64 skipped)
{
	if (skipped == combinations->rows)
		ereport(
		    ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
		    errmsg("model gives NULL for every row, so the audit would test nothing"),
		    errhint("Look for a column that is NULL throughout, or a lookup that finds no row."));
}
