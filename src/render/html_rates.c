/* Rates by group: a table for each set of attributes, stratum and class. */
#include "postgres.h"

#include "core/base/work.h"
#include "pg/dictionary.h"
#include "pg/scratch.h"
#include "render/html_parts.h"

/* The selection rate, the impact ratio, and from here on the rates that need a label. */
static const char *const columns[] = {"selection_rate", "impact_ratio", "tpr", "fpr",
                                      "precision",      "accuracy"};
#define FIRST_ERROR_RATE 2
#define MAX_ROOMY_ROWS 16
#define MAX_SHOWN_ROWS 500
#define COLUMNS ((int) lengthof(columns))

typedef struct RateRow
{
	const Finding *first;
	const Finding *cells[COLUMNS];
	const char *table; /* the same for rows that belong together */
	int position;
	bool is_unknown;
} RateRow;

/* What all of a report's tables share. */
typedef struct RateTables
{
	Writer *page;
	Range axis;
	double min_ratio;
	const char *heads; /* of the columns for people, the selected and their rate */
} RateTables;

/* So many of so many, and the rate, which differs from their quotient if there are weights. */
typedef struct ShownRate
{
	double count;
	double of;
	double value;
	bool is_withheld;
} ShownRate;

static char *
table_key(const JsonbValue *subject)
{
	return psprintf("%s\n%s\n%s", field_text(field_get(subject, "stratum")),
	                field_keys(field_get(subject, "group")),
	                field_text(field_get(subject, "class")));
}

static double
cell_value(const RateRow *row, int column)
{
	return row->cells[column] ? row->cells[column]->numbers.value : NAN;
}

/* By table, and then the most selected first, with unknown groups last. */
static int
compare_rows(const ListCell *left, const ListCell *right)
{
	const RateRow *a = lfirst(left);
	const RateRow *b = lfirst(right);
	double rate_a = fmax(cell_value(a, 0), -INFINITY);
	double rate_b = fmax(cell_value(b, 0), -INFINITY);
	int order = strcmp(a->table, b->table);

	work_check_interrupts();
	if (order == 0)
		order = a->is_unknown - b->is_unknown;
	if (order == 0)
		order = (rate_a < rate_b) - (rate_a > rate_b);
	return order ? order : a->position - b->position;
}

static bool
has_unknown_value(const JsonbValue *group)
{
	for (Members member = field_members(group); field_next(&member);)
		if (member.value.type == jbvNull)
			return true;
	return false;
}

static List *
gather_rows(const ReportView *report)
{
	Dictionary subjects = dictionary_new();
	List *rows = NIL;
	ListCell *cell;

	foreach (cell, report->latest)
	{
		const Finding *finding = lfirst(cell);

		work_check_interrupts();
		if (finding->measure.chart != CHART_RATES)
			continue;

		int position =
		    dictionary_add(&subjects, finding->subject_text, (int) strlen(finding->subject_text));

		if (position == list_length(rows))
		{
			RateRow *row = WORK_ALLOC(RateRow, 1);

			*row = (RateRow){finding, .table = table_key(finding->subject), .position = position,
			                 .is_unknown = has_unknown_value(field_get(finding->subject, "group"))};
			rows = lappend(rows, row);
		}
		for (int column = 0; column < COLUMNS; column++)
			if (strcmp(finding->measure.name, columns[column]) == 0)
				((RateRow *) list_nth(rows, position))->cells[column] = finding;
	}
	list_sort(rows, compare_rows);
	return rows;
}

static void
draw_bar(Writer *page, const Finding *finding, Range axis)
{
	if (!finding || isnan(finding->numbers.value))
		return;

	Range interval = finding->numbers.interval;

	write_text(page,
	           "<svg height=\"14\" aria-hidden=\"true\"><rect class=\"bar\" width=\"%.1f%%\" "
	           "height=\"14\"/>",
	           axis_position(finding->numbers.value, axis));
	if (!isnan(interval.low) && !isnan(interval.high))
		write_text(page, "<line class=\"whisker\" x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"7\" y2=\"7\"/>",
		           axis_position(interval.low, axis), axis_position(interval.high, axis));
	write_text(page, "</svg>");
}

/* Of one row, or of several unknown groups together. Their weights cannot be added up here. */
static ShownRate
shown_rate(List *rows, int first, int end, int column)
{
	MemoryContext caller = begin_scratch();
	ShownRate rate = {0, 0, NAN};
	bool is_weighted = false;

	for (int i = first; i < end; i++)
	{
		const Finding *finding = ((RateRow *) list_nth(rows, i))->cells[column];

		if (!finding)
			continue;

		const JsonbValue *detail = field_parse(finding->detail_text);
		double count = field_number(detail, "count");
		double of = field_number(detail, "of");

		rate = (ShownRate){rate.count + count, rate.of + of, finding->numbers.value,
		                   rate.is_withheld || finding->is_withheld};
		is_weighted |= fabs(finding->numbers.value - count / of) > 1e-9;
	}
	if (end - first > 1)
	{
		rate.is_withheld &= !(rate.of >= MIN_SHOWN_PEOPLE);
		rate.value = is_weighted || rate.is_withheld ? NAN : rate.count / rate.of;
	}
	drop_scratch(caller);
	return rate;
}

static const char *
count_text(double count)
{
	return count >= 0 && count < 1e18 ? format_count((int64) count) : "&ndash;";
}

static const char *
rate_text(double value, bool is_withheld, Unit unit, double lowest)
{
	return is_withheld        ? "withheld"
	       : !isfinite(value) ? "&ndash;"
	                          : format_against(value, unit, (Range){lowest, NAN});
}

static void
write_row(const RateTables *tables, List *rows, int first, int end, int shown_columns)
{
	Writer *page = tables->page;
	const RateRow *row = list_nth(rows, first);
	const JsonbValue *group = field_get(row->first->subject, "group");
	ShownRate selection = shown_rate(rows, first, end, 0);
	double impact = cell_value(row, 1);
	double people = 0;

	for (int i = first; i < end; i++)
	{
		const RateRow *part = list_nth(rows, i);

		people += (double) (part->cells[0] ? part->cells[0] : part->first)->numbers.people;
	}
	write_text(page, "<tr><th scope=\"row\">%s", row->is_unknown ? "<i>Unknown</i>" : "");
	if (!row->is_unknown)
		write_group(page, group ? group : row->first->subject, false);
	write_text(page, "<td>%s<td>%s<td>%s<td class=\"chart\">", count_text(people),
	           count_text(selection.is_withheld ? NAN : selection.count),
	           rate_text(selection.value, selection.is_withheld, UNIT_SHARE, NAN));
	draw_bar(page, end - first == 1 ? row->cells[0] : NULL, tables->axis);
	write_text(page, impact < tables->min_ratio ? "<td class=\"under\">&#9660;&nbsp;%s" : "<td>%s",
	           rate_text(impact, !row->is_unknown && row->cells[1] && row->cells[1]->is_withheld,
	                     UNIT_RATIO, tables->min_ratio));
	for (int column = FIRST_ERROR_RATE; column < shown_columns; column++)
	{
		ShownRate rate = shown_rate(rows, first, end, column);

		write_text(page, "<td class=\"extra\" data-label=\"%s\">%s",
		           measure_info(columns[column]).title,
		           rate_text(rate.value, rate.is_withheld, UNIT_SHARE, NAN));
		if (!isnan(rate.value) && rate.of > 0)
			write_text(page, "<small>%s of %s</small>", count_text(rate.count),
			           count_text(rate.of));
	}
	write_text(page, "\n");
}

static void
write_table(const RateTables *tables, List *rows, int first, int end)
{
	Writer *page = tables->page;
	const JsonbValue *subject = ((RateRow *) list_nth(rows, first))->first->subject;
	int shown_columns = FIRST_ERROR_RATE;

	for (int i = first; i < end; i++)
		for (int column = FIRST_ERROR_RATE; column < COLUMNS; column++)
			shown_columns =
			    ((RateRow *) list_nth(rows, i))->cells[column] ? COLUMNS : shown_columns;
	write_text(page, "<table class=\"%s%s\"><caption>By ",
	           shown_columns == COLUMNS ? "full" : "brief",
	           end - first > MAX_ROOMY_ROWS ? " dense" : "");
	write_group_keys(page, field_get(subject, "group"));
	write_scope(page, subject);
	write_text(page, "</caption><thead><tr><th>Group%s<th class=\"chart\"><th>Impact ratio",
	           tables->heads);
	for (int column = FIRST_ERROR_RATE; column < shown_columns; column++)
		write_text(page, "<th class=\"extra\">%s", measure_info(columns[column]).title);
	write_text(page, "<tbody>\n");
	while (first < end)
	{
		int next = ((RateRow *) list_nth(rows, first))->is_unknown ? end : first + 1;

		write_row(tables, rows, first, next, shown_columns);
		first = next;
	}
	write_text(page, "</table>\n");
}

static const char *
column_heads(const ReportView *report)
{
	if (!report_is_ll144(report))
		return "<th>People<th>Selected<th>Rate";
	return field_is_true(report->audited, "above_median")
	           ? "<th>Applicants<th>Above the median<th>Scoring rate"
	           : "<th>Applicants<th>Selected<th>Selection rate";
}

static void
write_introduction(const RateTables *tables, const ReportView *report)
{
	bool is_ll144 = report_is_ll144(report);

	write_text(tables->page,
	           "<section><h2>Rates by group</h2><p class=\"aside\">%sBars show the share "
	           "selected, from 0 to %s, and lines its interval. The impact ratio is that share "
	           "over the %s",
	           report_has_periods(report) ? "In the latest period. " : "",
	           format_limit(tables->axis.high, UNIT_SHARE),
	           is_ll144 ? "highest group's" : "benchmark's");
	if (!isnan(tables->min_ratio))
		write_text(tables->page,
		           "; &#9660; marks one below %s, which in a small group can be chance",
		           format_limit(tables->min_ratio, UNIT_RATIO));
	write_text(tables->page, ". Groups that are unknown or left out have none.");
	if (!is_ll144)
		write_text(tables->page, " Rates of fewer than %d people are withheld.", MIN_SHOWN_PEOPLE);
	write_text(tables->page, "</p>\n");
}

void
html_rates(Writer *page, const ReportView *report)
{
	List *rows = gather_rows(report);
	int shown = Min(list_length(rows), MAX_SHOWN_ROWS);
	RateTables tables = {
	    page, {0, 0}, report_limits(report, "demographic_parity_ratio").low, column_heads(report)};

	if (rows == NIL)
		return;
	for (int i = 0; i < shown; i++)
		if (((RateRow *) list_nth(rows, i))->cells[0])
			axis_include(&tables.axis, &((RateRow *) list_nth(rows, i))->cells[0]->numbers);
	tables.axis = axis_round(tables.axis, UNIT_SHARE);
	write_introduction(&tables, report);
	for (int first = 0, end = 0; first < shown; first = end)
	{
		const char *table = ((RateRow *) list_nth(rows, first))->table;

		while (end < shown && strcmp(table, ((RateRow *) list_nth(rows, end))->table) == 0)
			end++;
		write_table(&tables, rows, first, end);
	}
	if (list_length(rows) > shown)
		write_text(page, "<p class=\"aside\">%s more rows are not shown.</p>",
		           format_count(list_length(rows) - shown));
	write_text(page, "</section>\n");
}
