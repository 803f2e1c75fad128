/* Envy between groups, as a grid of shades that also reads in grey. */
#include "postgres.h"

#include "utils/memutils.h"

#include "core/base/work.h"
#include "pg/dictionary.h"
#include "render/html_parts.h"
#include "report/envy_pairs.h"

#define MAX_GROUPS_WITH_FIGURES 6
#define MAX_COLUMN_NUMBERS 12
#define LISTED_PAIRS 5
#define LEGEND_STEPS 10

typedef struct HeatGroup
{
	const JsonbValue *group;
	const char *key;
	double highest; /* of its rates as the envier */
	int place;      /* among those shown, or -1 */
} HeatGroup;

typedef struct HeatCell
{
	const Finding *finding;
	HeatGroup *envier;
	HeatGroup *envied;
	int position;
} HeatCell;

/* One grid: the groups of one set of attributes. */
typedef struct HeatMap
{
	Dictionary keys;
	List *groups;
	List *cells;
	double highest;
} HeatMap;

static HeatGroup *
find_group(HeatMap *map, const Finding *finding, const char *role, const char *key)
{
	int position = dictionary_add(&map->keys, key, (int) strlen(key));

	if (position == list_length(map->groups))
	{
		HeatGroup *added = WORK_ALLOC(HeatGroup, 1);

		*added = (HeatGroup){field_get(finding->subject, role), llast(map->keys.words), 0, -1};
		map->groups = lappend(map->groups, added);
	}

	return list_nth(map->groups, position);
}

static List *
gather_maps(const ReportView *report)
{
	Dictionary attribute_sets = dictionary_new();
	MemoryContext scratch =
	    AllocSetContextCreate(CurrentMemoryContext, "envyfree heat map", ALLOCSET_DEFAULT_SIZES);
	List *maps = NIL;
	ListCell *item;

	foreach (item, report->latest)
	{
		const Finding *finding = lfirst(item);

		work_check_interrupts();
		if (finding->measure.chart != CHART_HEAT_MAP)
			continue;

		MemoryContextReset(scratch);

		MemoryContext caller = MemoryContextSwitchTo(scratch);
		const char *keys = field_keys(field_get(finding->subject, "envier"));
		const char *envier = field_text(field_get(finding->subject, "envier"));
		const char *envied = field_text(field_get(finding->subject, "envied"));

		MemoryContextSwitchTo(caller);

		int position = dictionary_add(&attribute_sets, keys, (int) strlen(keys));

		if (position == list_length(maps))
		{
			maps = lappend(maps, WORK_ALLOC(HeatMap, 1));
			((HeatMap *) llast(maps))->keys = dictionary_new();
		}

		HeatMap *map = list_nth(maps, position);
		HeatCell *cell = WORK_ALLOC(HeatCell, 1);

		cell->finding = finding;
		cell->envier = find_group(map, finding, "envier", envier);
		cell->envied = find_group(map, finding, "envied", envied);
		cell->envier->highest = fmax(cell->envier->highest, finding->numbers.value);
		cell->position = list_length(map->cells);
		map->cells = lappend(map->cells, cell);
		map->highest = fmax(map->highest, finding->numbers.value);
	}
	return maps;
}

static int
compare_names(const ListCell *a, const ListCell *b)
{
	work_check_interrupts();
	return strcmp(((HeatGroup *) lfirst(a))->key, ((HeatGroup *) lfirst(b))->key);
}

static int
compare_most_envy(const ListCell *left, const ListCell *right)
{
	const HeatGroup *a = lfirst(left);
	const HeatGroup *b = lfirst(right);

	work_check_interrupts();
	return a->highest == b->highest ? compare_names(left, right) : a->highest < b->highest ? 1 : -1;
}

static int
compare_cells(const ListCell *left, const ListCell *right)
{
	const HeatCell *a = lfirst(left);
	const HeatCell *b = lfirst(right);
	double rate_a = fmax(a->finding->numbers.value, -INFINITY);
	double rate_b = fmax(b->finding->numbers.value, -INFINITY);

	work_check_interrupts();
	return rate_a == rate_b ? a->position - b->position : rate_a < rate_b ? 1 : -1;
}

/* From nearly white to navy, darker at every step. `depth` is from 0 to 100. */
static char *
shade(double depth)
{
	return psprintf("#%02x%02x%02x", (int) (240 - 2.2 * depth), (int) (245 - 1.9 * depth),
	                (int) (251 - 1.4 * depth));
}

static void
draw_cell(Writer *page, const HeatCell *cell, int count, int row_height, double highest)
{
	double value = cell->finding->numbers.value;
	double depth = axis_position(value, (Range){0, highest});
	double width = 100.0 / count;
	double x = cell->envied->place * width;
	int y = cell->envier->place * row_height;

	write_text(page, "<rect x=\"%.2f%%\" y=\"%d\" width=\"%.2f%%\" height=\"%d\" fill=\"%s\"/>", x,
	           y, width, row_height, isnan(value) ? "url(#hatch)" : shade(depth));
	if (count <= MAX_GROUPS_WITH_FIGURES)
		write_text(page, "<text x=\"%.2f%%\" y=\"%d\" class=\"%s\">%s</text>", x + width / 2,
		           y + row_height / 2 + 4, depth > 55 ? "light" : "dark",
		           cell->finding->is_withheld ? "withheld" : format_value(value, UNIT_SHARE));
}

static void
write_column_heads(Writer *page, List *shown)
{
	int count = list_length(shown);
	int step = (count + MAX_COLUMN_NUMBERS - 1) / MAX_COLUMN_NUMBERS;

	write_text(page, "<div class=\"heads\">");
	for (int i = 0; i < count; i++)
	{
		write_text(page, count <= MAX_GROUPS_WITH_FIGURES ? "<span>" : "<span class=\"number\">");
		if (count <= MAX_GROUPS_WITH_FIGURES)
			write_group(page, ((HeatGroup *) list_nth(shown, i))->group, false);
		else if ((i + 1) % step == 0)
			write_text(page, "%d", i + 1);
		write_text(page, "</span>");
	}
	write_text(page, "</div>");
}

static void
write_legend(Writer *page, double highest)
{
	write_text(page,
	           "<p class=\"legend\">0%% <svg width=\"120\" height=\"10\" aria-hidden=\"true\">");
	for (int i = 0; i < LEGEND_STEPS; i++)
		write_text(page, "<rect x=\"%d\" width=\"12\" height=\"10\" fill=\"%s\"/>", 12 * i,
		           shade(100.0 * i / (LEGEND_STEPS - 1)));
	write_text(page, "</svg> %s</p>", format_value(highest, UNIT_SHARE));
}

static void
write_worst_pairs(Writer *page, List *cells)
{
	write_text(page,
	           "<p class=\"caption\">The most envious pairs of groups</p><ol class=\"pairs\">");
	for (int i = 0; i < Min(list_length(cells), LISTED_PAIRS); i++)
	{
		const HeatCell *cell = list_nth(cells, i);
		Finding pair = *cell->finding;

		pair.detail = field_parse(pair.detail_text);

		const char *interval = interval_words(&pair);

		write_text(page, "<li><b>%s</b> ", format_value(cell->finding->numbers.value, UNIT_SHARE));
		write_group(page, cell->envier->group, false);
		write_text(page, " towards ");
		write_group(page, cell->envied->group, false);
		write_text(page, " <span class=\"aside\">(%s)</span></li>",
		           interval ? interval : "no interval");
	}
	write_text(page, "</ol>");
}

static void
write_map(Writer *page, HeatMap *map, double limit)
{
	/* Rates that are all far below the limit should not look dark. */
	double darkest = fmax(map->highest, limit);
	int total = list_length(map->groups);
	int count = Min(total, MAX_MAPPED_GROUPS);
	int row_height = count <= MAX_GROUPS_WITH_FIGURES ? 44 : count <= 24 ? 22 : 14;
	ListCell *item;

	list_sort(map->groups, count <= MAX_GROUPS_WITH_FIGURES ? compare_names : compare_most_envy);
	map->groups = list_truncate(map->groups, count);
	list_sort(map->cells, compare_cells);

	write_text(page, "<figure><figcaption>By ");
	write_group_keys(page, ((HeatGroup *) linitial(map->groups))->group);
	if (total > count)
		write_text(page, ": the %d most envious of %s groups", count, format_count(total));
	if (count > MAX_GROUPS_WITH_FIGURES)
		write_text(page, " <span class=\"aside\">Most envious first. Columns are numbered like the "
		                 "rows.</span>");
	write_text(page, "</figcaption><div class=\"heat rows%d\"><div></div>", row_height);
	write_column_heads(page, map->groups);
	write_text(page, "<div class=\"names\">");
	foreach (item, map->groups)
	{
		HeatGroup *group = lfirst(item);

		group->place = foreach_current_index(item);
		write_text(page, "<div><span>");
		write_group(page, group->group, false);
		write_text(page, "</span>");
		if (count > MAX_GROUPS_WITH_FIGURES)
			write_text(page, "<i>%d</i>", group->place + 1);
		write_text(page, "</div>");
	}
	write_text(page, "</div><svg height=\"%d\" role=\"img\" aria-label=\"Heat map of envy\">",
	           count * row_height);
	foreach (item, map->cells)
	{
		const HeatCell *cell = lfirst(item);

		work_check_interrupts();
		if (cell->envier->place >= 0 && cell->envied->place >= 0)
			draw_cell(page, cell, count, row_height, darkest);
	}
	write_text(page, "</svg><div></div>");
	write_legend(page, darkest);
	write_text(page, "</div></figure>\n");
	if (count > MAX_GROUPS_WITH_FIGURES && map->highest > 0)
		write_worst_pairs(page, map->cells);
}

void
html_heat_map(Writer *page, const ReportView *report)
{
	List *maps = gather_maps(report);
	ListCell *item;

	if (maps == NIL)
		return;
	write_text(page, "<section class=\"whole\"><h2>Envy between groups</h2><p class=\"aside\">How "
	                 "often someone in a row's group would rather have what someone in a column's "
	                 "group gets. Darker is more often.</p>\n");
	foreach (item, maps)
		write_map(page, lfirst(item), report_limits(report, "envy_rate").high);
	write_text(page, "</section>\n");
}
