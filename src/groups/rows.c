#include "postgres.h"

#include "core/base/work.h"
#include "groups/rows.h"

GroupRows *
rows_begin(int width, bool has_weights, bool has_persons)
{
	GroupRows *rows = WORK_ALLOC(GroupRows, 1);

	*rows = (GroupRows){.width = width, .has_weights = has_weights, .has_persons = has_persons};
	spool_begin(&rows->records);
	spool_begin(&rows->person_weights);
	return rows;
}

void
rows_end(GroupRows *rows)
{
	spool_end(&rows->records);
	spool_end(&rows->person_weights);
}

static void
end_person(GroupRows *rows)
{
	*(double *) spool_append(&rows->person_weights, sizeof(double)) = rows->person_weight;
	rows->person_weight = 0;
}

void
rows_add(GroupRows *rows, int cell, const WeightedCount *weighted, int64 person,
         const double *values)
{
	int first = rows->has_weights ? 2 : 0;
	RowRecord *record =
	    spool_append(&rows->records, sizeof(RowRecord) + (first + rows->width) * sizeof(double));

	record->cell = cell;
	record->starts_person = rows->has_persons && (rows->count == 0 || person != rows->person);
	if (record->starts_person && rows->count > 0)
		end_person(rows);
	if (rows->has_weights)
	{
		record->numbers[0] = weighted->rows;
		record->numbers[1] = weighted->weight;
	}
	for (int i = 0; i < rows->width; i++)
		record->numbers[first + i] = values[i];
	rows->count++;
	rows->total.rows += weighted->rows;
	rows->total.weight += weighted->weight;
	rows->person = person;
	rows->person_weight += weighted->weight;
}

GroupRow
rows_rewind(GroupRows *rows)
{
	if (!rows->records.reading)
		end_person(rows);
	spool_rewind(&rows->records);
	spool_rewind(&rows->person_weights);
	return (GroupRow){.weighted = {1, 1, 1}};
}

void
rows_weigh(GroupRows *rows, const RowRecord *record, GroupRow *row)
{
	WeightedCount *weighted = &row->weighted;
	double unit = rows->total.weight > 0 ? rows->total.weight / rows->total.rows : 1;

	if (rows->has_weights)
	{
		weighted->rows = record->numbers[0];
		weighted->weight = record->numbers[1] / unit;
	}
	if (!rows->has_persons)
		weighted->typical_weight = weighted->weight / weighted->rows;
	if (record->starts_person)
	{
		row->person++;
		weighted->typical_weight = *(double *) spool_peek(&rows->person_weights) / unit;
		spool_skip(&rows->person_weights, sizeof(double));
	}
}
