/* The rows behind an audit's cells, for analyses that go through them. They spill to disk. */
#ifndef ENVYFREE_GROUPS_ROWS_H
#define ENVYFREE_GROUPS_ROWS_H

#include "miscadmin.h"

#include "core/groups/rates.h"
#include "pg/spool.h"

typedef struct GroupRows
{
	Spool records;
	Spool person_weights;
	int width;        /* the numbers in a record, after any people and weight */
	bool has_weights; /* or counts */
	bool has_persons;
	int64 count;
	WeightedCount total;
	int64 person; /* the latest */
	double person_weight;
} GroupRows;

typedef struct GroupRow
{
	int cell;

	/*
	 * Weights have a mean of 1. With `person`, the typical weight is that of all the person's rows,
	 * which allows for any likeness among them.
	 */
	WeightedCount weighted;
	int64 person;         /* from 1, rising; 0 without `person` */
	const double *values; /* until the next row */
} GroupRow;

typedef struct RowRecord
{
	int32 cell;
	int32 starts_person;
	double numbers[FLEXIBLE_ARRAY_MEMBER];
} RowRecord;

extern GroupRows *rows_begin(int width, bool has_weights, bool has_persons);
extern void rows_end(GroupRows *rows);

/* A person's rows must come together. */
extern void rows_add(GroupRows *rows, int cell, const WeightedCount *weighted, int64 person,
                     const double *values);

/* for (GroupRow row = rows_rewind(rows); rows_next(rows, &row);) */
extern GroupRow rows_rewind(GroupRows *rows);

/* The part of rows_next() for rows that are not simply one person each. */
extern void rows_weigh(GroupRows *rows, const RowRecord *record, GroupRow *row);

static inline bool
rows_next(GroupRows *rows, GroupRow *row)
{
	const RowRecord *record = spool_peek(&rows->records);

	if (!record)
		return false;
	CHECK_FOR_INTERRUPTS();
	row->cell = record->cell;
	row->values = record->numbers + (rows->has_weights ? 2 : 0);
	if (rows->has_weights || rows->has_persons)
		rows_weigh(rows, record, row);
	spool_skip(&rows->records, (const char *) (row->values + rows->width) - (const char *) record);
	return true;
}

#endif
