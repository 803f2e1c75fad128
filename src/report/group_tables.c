#include "postgres.h"

#include <float.h>

#include "report/group_tables.h"
#include "report/timeline.h"

GroupRequest
spec_group_request(Spec *spec)
{
	const Options *options = &spec->options;
	GroupRequest request = {spec->reading, spec_columns(spec, "groups")};

	if (request.groups == NIL)
		spec_reject(spec, "groups", "must name one or more columns");
	request.label = spec_column(spec, "label", NULL);
	request.weight = spec_column(spec, "weight", NULL);
	request.count = spec_column(spec, "count", NULL);
	request.person = spec_column(spec, "person", NULL);
	request.period = spec->periods ? spec->periods->start : NULL;
	request.positive = spec_classes(spec, "positive");
	request.threshold = options_number(options, "threshold", NAN, -DBL_MAX, DBL_MAX);
	request.min_size = options_number(options, "min_size", 1, 0, DBL_MAX);
	request.membership = options_boolean(options, "membership", false);
	request.confidence = spec->settings.confidence;
	/* A night on which nobody is selected is a finding to keep, and not an error. */
	request.allows_one_class = true;
	return request;
}

TableRows
table_rows(const GroupTable *table)
{
	double people = 0;
	double unlabelled = 0;
	double skipped = 0;

	for (const GroupCounts *group = table->groups; group < table->groups + table->group_count;
	     group++)
	{
		people += group->labelled.rows + group->unlabelled.rows;
		unlabelled += group->unlabelled.rows;
		skipped += group->loss.skipped;
	}
	return (TableRows){(int64) rint(people), (int64) rint(unlabelled), (int64) rint(skipped)};
}

static int64
all_rows(const GroupTable *table)
{
	TableRows rows = table_rows(table);

	return rows.people + rows.skipped;
}

/* A List of tables for each period in order, and first that of the unknown period. */
static List *
tables_by_period(const GroupAudit *audit)
{
	List *periods = NIL;
	ListCell *cell;

	foreach (cell, audit->tables)
	{
		const Category *period = ((GroupTable *) lfirst(cell))->period;
		int position = period ? period->position + 1 : 0;

		while (list_length(periods) <= position)
			periods = lappend(periods, NIL);
		lfirst(list_nth_cell(periods, position)) =
		    lappend(list_nth(periods, position), lfirst(cell));
	}
	return periods;
}

bool
tables_begin(Reporter *reporter, const GroupAudit *audit)
{
	List *untimed = reporter->periods && audit->tables ? linitial(tables_by_period(audit)) : NIL;

	timeline_begin(reporter, audit->people + audit->skipped,
	               untimed ? all_rows(linitial(untimed)) : 0);
	return reporter_count(reporter, audit->people, audit->skipped);
}

void
tables_report(Reporter *reporter, const GroupAudit *audit, TableReporter report, void *context)
{
	List *periods = audit->people > 0 ? tables_by_period(audit) : NIL;
	ListCell *period;
	ListCell *table;

	if (audit->people == 0 && reporter->periods)
		timeline_report_untested(reporter, reporter->shortage);
	else if (audit->people == 0)
		reporter->report_nothing(reporter->plan, reporter);
	foreach (period, periods)
	{
		List *tables = lfirst(period);
		const GroupTable *first = tables ? linitial(tables) : NULL;

		if (first && timeline_enter(reporter, period_start(first->period), all_rows(first)))
			foreach (table, tables)
				report(context, reporter, lfirst(table));
	}
}
