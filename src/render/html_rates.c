/* Rates by group: a table for each set of attributes, stratum and class. */
#include "postgres.h"

#include "core/base/work.h"
#include "pg/dictionary.h"
#include "render/html_parts.h"
#include "report/sections.h"

/* The selection rate, the impact ratio, and from here on the rates that need a label. */
static const char *const columns[] = {"selection_rate", "impact_ratio", "tpr", "fpr",
                                      "precision",      "accuracy"};
#define FIRST_ERROR_RATE 2
#define MAX_ROOMY_ROWS 16
#define COLUMNS ((int) lengthof(columns))

typedef struct RateRow
{
	const Finding *first;
	const Finding *cells[COLUMNS];
	const char *table; /* the same for rows that belong together */
	int position;
} RateRow;

static char *
table_key(const JsonbValue *subject)
{
	return psprintf("%s\n%s\n%s", field_keys(field_get(subject, "group")),
	                field_text(field_get(subject, "stratum")),
	                field_text(field_get(subject, "class")));
}

static double
cell_value(const RateRow *row, int column)
{
	return row->cells[column] ? row->cells[column]->numbers.value : NAN;
}

/* By table, and then the most selected first. */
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
		order = (rate_a < rate_b) - (rate_a > rate_b);
	return order ? order : a->position - b->position;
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

			*row = (RateRow){finding, .table = table_key(finding->subject), .position = position};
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

static void
write_row(Writer *page, const RateRow *row, Range axis, int shown_columns, double min_ratio)
{
	const JsonbValue *group = field_get(row->first->subject, "group");
	const Finding *everyone = row->cells[0] ? row->cells[0] : row->first; /* labelled or not */
	double impact = cell_value(row, 1);

	write_text(page, "<tr><th scope=\"row\">");
	write_group(page, group ? group : row->first->subject, false);
	write_text(page, "<td>%s<td>%s<td class=\"chart\">", format_count(everyone->numbers.people),
	           format_value(cell_value(row, 0), UNIT_SHARE));
	draw_bar(page, row->cells[0], axis);
	write_text(page, impact < min_ratio ? "<td class=\"under\">&#9660;&nbsp;%s" : "<td>%s",
	           format_against(impact, UNIT_RATIO, (Range){min_ratio, NAN}));
	for (int column = FIRST_ERROR_RATE; column < shown_columns; column++)
		write_text(page, "<td class=\"extra\" data-label=\"%s\">%s",
		           measure_info(columns[column]).title,
		           format_value(cell_value(row, column), UNIT_SHARE));
	write_text(page, "\n");
}

static void
write_table(Writer *page, List *rows, int first, int end, double min_ratio)
{
	const JsonbValue *subject = ((RateRow *) list_nth(rows, first))->first->subject;
	int shown_columns = FIRST_ERROR_RATE;
	Range axis = {0, 0};

	for (int i = first; i < end; i++)
	{
		const RateRow *row = list_nth(rows, i);

		if (row->cells[0])
			axis_include(&axis, &row->cells[0]->numbers);
		for (int column = FIRST_ERROR_RATE; column < COLUMNS; column++)
			shown_columns = row->cells[column] ? COLUMNS : shown_columns;
	}
	write_text(page, "<table class=\"%s%s\"><caption>By ",
	           shown_columns == COLUMNS ? "full" : "brief",
	           end - first > MAX_ROOMY_ROWS ? " dense" : "");
	write_group_keys(page, field_get(subject, "group"));
	write_scope(page, subject);
	write_text(page, "</caption><thead><tr><th>Group<th>People<th>Selected<th class=\"chart\">"
	                 "<th>Impact ratio");
	for (int column = FIRST_ERROR_RATE; column < shown_columns; column++)
		write_text(page, "<th class=\"extra\">%s", measure_info(columns[column]).title);
	write_text(page, "<tbody>\n");
	for (int i = first; i < end; i++)
		write_row(page, list_nth(rows, i), axis, shown_columns, min_ratio);
	write_text(page, "</table>\n");
}

void
html_rates(Writer *page, const ReportView *report)
{
	List *rows = gather_rows(report);
	double min_ratio = report_limits(report, "demographic_parity_ratio").low;

	if (rows == NIL)
		return;
	write_text(page, "<section><h2>Rates by group</h2><p class=\"aside\">Bars show the share "
	                 "selected, and lines its interval. The impact ratio is that share over the "
	                 "highest group's");
	if (!isnan(min_ratio))
		write_text(page, "; &#9660; marks one below %s", format_limit(min_ratio, UNIT_RATIO));
	write_text(page, ". Groups that are unknown or too small have none.</p>\n");
	for (int first = 0, end = 0; first < list_length(rows); first = end)
	{
		const char *table = ((RateRow *) list_nth(rows, first))->table;

		while (end < list_length(rows) &&
		       strcmp(table, ((RateRow *) list_nth(rows, end))->table) == 0)
			end++;
		write_table(page, rows, first, end, min_ratio);
	}
	write_text(page, "</section>\n");
}
