#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/memutils.h"

#include "core/base/work.h"
#include "model/encoder.h"
#include "pg/scan.h"
#include "pg/settings.h"
#include "risk/value_combinations.h"

static void
check_combinations(const ValueCombinations *combinations)
{
	double count = 1;

	for (int i = 0; i < combinations->attribute_count; i++)
	{
		const SensitiveAttribute *attribute = &combinations->attributes[i];

		count *=
		    Max(attribute->count, 2) +
		    (attribute->has_extra_slot && expression_reads(combinations->model, attribute->column));
	}
	if (count > max_combinations)
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
		        errmsg("the sensitive columns have at least %g combinations of values, but "
		               "envyfree.max_combinations is %d",
		               count, max_combinations),
		        errdetail("Values that are unknown, spelt another way or left out of domains count "
		                  "as one more."),
		        errhint("Audit fewer columns at once, list fewer values in domains, or raise "
		                "envyfree.max_combinations."));
}

static void
observe_row(TupleTableSlot *row, void *context)
{
	ValueCombinations *combinations = context;

	combinations->rows++;
	for (int i = 0; i < combinations->attribute_count; i++)
	{
		SensitiveAttribute *attribute = &combinations->attributes[i];
		const Spelling *spelling =
		    categories_add(attribute->categories, row->tts_values[i], row->tts_isnull[i], 1);

		if (unlikely(!spelling || spelling->rows == 1))
		{
			attribute_meet(attribute, spelling);
			check_combinations(combinations);
		}
	}
}

ValueCombinations *
combinations_observe(Source *source, const Expression *model, List *sensitive,
                     JsonbContainer *domains, Reading *reading)
{
	ValueCombinations *combinations = WORK_ALLOC(ValueCombinations, 1);
	const ListedValues *listed = domains_read(source, sensitive, domains);
	int count = list_length(sensitive);
	StringInfoData query;

	*combinations = (ValueCombinations){source, model, reading, .attribute_count = count,
	                                    .attributes = WORK_ALLOC(SensitiveAttribute, count)};
	initStringInfo(&query);
	for (int i = 0; i < count; i++)
	{
		const SourceColumn *column = list_nth(sensitive, i);

		combinations->attributes[i] = attribute_begin(source, column, &listed[i], reading);
		appendStringInfo(&query, "%s %s", i == 0 ? "SELECT" : ",", column->sql);
	}
	appendStringInfo(&query, " FROM %s", source->sql);
	check_combinations(combinations);
	source_scan(
	    source,
	    &(SourceScan){.query = query.data, .handle_row = observe_row, .context = combinations});
	for (int i = 0; i < count; i++)
		attribute_finish(&combinations->attributes[i]);
	check_combinations(combinations);
	return combinations;
}

static void
check_known(const Expression *model, const SensitiveAttribute *attribute)
{
	Datum *values = WORK_ALLOC(Datum, attribute->count);
	ListCell *cell;

	for (int i = 0; i < attribute->count; i++)
		values[i] = attribute->values[i]->value;
	foreach (cell, model->encoders)
		encoder_check_known(lfirst(cell), attribute->column->position, values, attribute->count);
}

void
combinations_lay_out(ValueCombinations *combinations, bool skips_single_values)
{
	double count = 1;

	if (combinations->rows == 0)
		ereport(ERROR, errcode(ERRCODE_NO_DATA_FOUND),
		        errmsg("source has no rows, so the audit would test nothing"));
	for (int i = 0; i < combinations->attribute_count; i++)
	{
		SensitiveAttribute *attribute = &combinations->attributes[i];

		if (skips_single_values && attribute->count < 2)
			continue;
		attribute_check(attribute);
		if (!expression_reads(combinations->model, attribute->column))
			continue;
		check_known(combinations->model, attribute);
		attribute->axis = combinations->axis_count;
		combinations->axes[combinations->axis_count++] = attribute;
		count *= attribute_slot_count(attribute);
	}

	/* Each combination is an element of the arrays that a query builds and takes apart. */
	if (count > (double) (MaxAllocSize / sizeof(Datum)) / 2)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("an audit cannot try %.0f combinations of values", count),
		        errhint("Audit fewer columns at once."));
	combinations->slots = WORK_ALLOC(uint8, (size_t) count * combinations->axis_count);
	combinations->outside_axes = WORK_ALLOC(uint32, (size_t) count);
	combinations->count = (int) count;

	int stride = combinations->count;

	for (int axis = 0; axis < combinations->axis_count; axis++)
	{
		SensitiveAttribute *attribute = combinations->axes[axis];

		attribute->stride = stride /= attribute_slot_count(attribute);
		for (int combination = 0; combination < combinations->count; combination++)
		{
			int slot = combination / stride % attribute_slot_count(attribute);

			work_check_interrupts();
			combinations->slots[(size_t) combination * combinations->axis_count + axis] = slot;
			combinations->outside_axes[combination] |= (uint32) (slot == attribute->count) << axis;
		}
	}
}
