/* proxy_scan(): how well boosted trees tell each group from the rest, on people whom they have not
 * seen. */
#include "postgres.h"

#include <math.h>

#include "core/boost/boost.h"
#include "core/groups/auc.h"
#include "core/groups/rate_gaps.h"
#include "pg/arguments.h"
#include "pg/json.h"
#include "pg/scratch.h"
#include "review/analysis.h"
#include "train/table.h"

#define ARG_SENSITIVE 1
#define MAX_PROXY_GROUPS 50
#define DEFAULT_PROXY_ROWS 50000
#define MIN_TELLING_PEOPLE 300

/* The first rows give the AUC. The next say when to stop boosting, and the rest are trained on. */
#define TESTED_SHARE 0.3
#define HELD_SHARE 0.4

/* An AUC needs only the order of the scores, which larger steps find sooner. */
#define LEARNING_RATE 0.3
#define PATIENCE 5
#define MAX_ROUNDS 100

typedef struct ProxyScan
{
	ResultBuilder result;
	FitTable *table;
	double confidence;
	BinnedRows rows;
	const WeightedCount *weights;
	int tested;
	int held;
} ProxyScan;

typedef struct ProxyScore
{
	double score;
	int row;
} ProxyScore;

typedef struct ProxyFinding
{
	List *features;
	Parity auc;
	int order;
} ProxyFinding;

#define ST_SORT sort_scores
#define ST_ELEMENT_TYPE ProxyScore
#define ST_COMPARE(a, b) (((a)->score > (b)->score) - ((a)->score < (b)->score))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static Parity
tested_auc(const ProxyScan *scan, const double *margins, const bool *is_member)
{
	ProxyScore *scores = WORK_ALLOC(ProxyScore, scan->tested);
	Confusion sides = {};

	for (int i = 0; i < scan->tested; i++)
	{
		scores[i] = (ProxyScore){margins[i], i};
		weighted_add(&sides.of[is_member[i] ? TRUE_POSITIVE : TRUE_NEGATIVE], &scan->weights[i]);
	}
	sort_scores(scores, scan->tested);

	Auc auc = auc_begin(&sides);

	for (int i = 0; i < scan->tested; i++)
		auc_add(&auc, scores[i].score, is_member[scores[i].row], &scan->weights[scores[i].row]);
	auc_finish(&auc);
	return (Parity){rate_value(auc_rate(&auc)), auc_interval(&auc, scan->confidence)};
}

static BinnedRows
one_feature(const BinnedRows *all, int feature)
{
	BinnedRows rows = {all->count, 1, all->of[feature].count, WORK_ALLOC(FeatureBins, 1),
	                   WORK_ALLOC(uint8, all->count)};

	*rows.of = all->of[feature];
	rows.of->first = 0;
	for (int i = 0; i < all->count; i++)
		rows.bins[i] = all->bins[(size_t) i * all->features + feature];
	return rows;
}

/* `feature` is -1 for all together. */
static Parity
try_features(const ProxyScan *scan, int feature, const bool *is_member)
{
	MemoryContext caller = begin_scratch();
	BinnedRows rows = feature < 0 ? scan->rows : one_feature(&scan->rows, feature);
	double *targets = WORK_ALLOC(double, rows.count);
	double *weights = WORK_ALLOC(double, rows.count);
	double *margins = WORK_ALLOC(double, scan->held);
	BoostTask task = {&rows, boost_defaults, BOOST_LOGISTIC, 1, targets, weights, 0, scan->held};
	Forest forest = {rows.features, 1, .base = WORK_ALLOC(double, 1)};

	for (int i = 0; i < rows.count; i++)
	{
		targets[i] = i < scan->tested ? NAN : (double) is_member[i];
		weights[i] = scan->weights[i].weight;
	}
	task.settings.learning_rate = LEARNING_RATE;
	task.settings.patience = PATIENCE;
	task.settings.max_rounds = MAX_ROUNDS;
	boost(&task, &forest, 0, margins);

	Parity auc = tested_auc(scan, margins, is_member);

	drop_scratch(caller);
	return auc;
}

static int
compare_findings(const void *left, const void *right)
{
	const ProxyFinding *a = left;
	const ProxyFinding *b = right;
	int order = (a->auc.value < b->auc.value) - (a->auc.value > b->auc.value);

	return order ? order : a->order - b->order;
}

static Jsonb *
subject_of(const TableField *attribute, int group)
{
	JsonBuilder json = {};

	json_open_object(&json, NULL);
	json_add_text(&json, attribute->column->name, list_nth(attribute->plain->names, group));
	json_close_object(&json);
	return json_finish(&json);
}

/* All features together come first, and then each alone, the most telling first. */
static void
scan_group(ProxyScan *scan, const TableField *attribute, int group, const bool *is_member,
           int people)
{
	List *names = table_details(scan->table).feature_names;
	int alone = list_length(names) > 1 ? list_length(names) : 0;
	ProxyFinding *findings = WORK_ALLOC(ProxyFinding, alone + 1);
	int fewest = Min(people, scan->rows.count - people);
	bool is_small = fewest < MIN_GROUP_PEOPLE;

	for (int i = 0; i <= alone; i++)
		findings[i] =
		    (ProxyFinding){i == 0 ? names : list_make1(list_nth(names, i - 1)),
		                   is_small ? NO_PARITY : try_features(scan, i - 1, is_member), i};
	qsort(findings + 1, alone, sizeof(ProxyFinding), compare_findings);
	for (int i = 0; i <= (is_small ? 0 : alone); i++)
	{
		result_add_pointer(&scan->result, subject_of(attribute, group));
		result_add_integer(&scan->result, people);
		result_add_names(&scan->result, findings[i].features);
		result_add_parity(&scan->result, findings[i].auc);
		result_add_text(&scan->result, isnan(findings[i].auc.value)
		                                   ? "too few people in the group, or outside it"
		                               : fewest < MIN_TELLING_PEOPLE
		                                   ? "with so few people, the trees may miss what is there"
		                                   : NULL);
		result_end_row(&scan->result);
	}
}

static void
scan_attribute(ProxyScan *scan, const TableField *attribute)
{
	const People *people = &scan->table->people;
	int groups = list_length(table_encode(scan->table, attribute, MAX_PROXY_GROUPS, NIL));
	bool *is_member = WORK_ALLOC(bool, people->count);

	for (int group = 0; group < groups; group++)
	{
		int members = 0;

		for (int i = 0; i < people->count; i++)
			members += is_member[i] = people->rows[i][attribute->first] == group;
		/* Of two groups, each tells as much as the other. */
		if (groups != 2 || 2 * members + group <= people->count)
			scan_group(scan, attribute, group, is_member, members);
	}
}

PG_FUNCTION_INFO_V1(proxy_scan);
Datum
proxy_scan(PG_FUNCTION_ARGS)
{
	static const char *const keys[] = {TABLE_KEYS, NULL};
	ProxyScan scan = {.confidence = check_confidence(argument_float(
	                      fcinfo, argument_position(fcinfo, "confidence"), "confidence"))};
	ListCell *cell;

	result_begin_set(&scan.result, fcinfo);

	Job job = job_begin();
	Options options = table_options(fcinfo, keys);
	FitTable *table = scan.table = table_begin(fcinfo, &options);
	List *sensitive = source_columns(
	    table->source, argument_names(fcinfo, ARG_SENSITIVE, "sensitive", true), "sensitive");

	foreach (cell, sensitive)
		if (!table_add_field(table, lfirst(cell))->plain)
			reject_column_type(lfirst(cell), "a number, a boolean, text or an enum");
	if (!options_find(&options, "max_rows"))
		table->max_rows = DEFAULT_PROXY_ROWS;
	table_read(table);
	scan.tested = table_hold_out(table, (int) (TESTED_SHARE * table->people.count));
	scan.held = table_hold_out(table, Max(scan.tested, (int) (HELD_SHARE * table->people.count)));
	scan.rows = bin_people(&table->people, table->categories);
	scan.weights = table_weights(table);
	foreach (cell, table->fields)
		scan_attribute(&scan, lfirst(cell));
	job_end(&job);
	return (Datum) 0;
}
